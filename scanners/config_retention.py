"""Lines and patterns that the config declares must stay in the result, live and in their file."""

import re
from collections.abc import Callable, Iterator
from typing import Literal

from merge_system.plugin import Finding, Note, ScanContext, ScanItem, Unchecked, hookimpl
from merge_system.scan.account.lines import significant_lines
from merge_system.syntax.comments import split_comments
from merge_system.system.memo import kept
from merge_system.text.patterns import Expression, RunawayPattern, matcher
from merge_system.text.secrets import excerpt


class _FileText:
    def __init__(self, path: str, content: bytes) -> None:
        self.raw = content.replace(b"\r\n", b"\n")
        self.live = split_comments(path, self.raw)[0]


Test = Callable[[_FileText], bool]
_Outcome = Finding | Unchecked | Literal["kept"]


@hookimpl
def scan(context: ScanContext) -> Iterator[ScanItem]:
    outcomes: list[_Outcome] = []
    for rule in context.config.config_retention:
        exact = rule.path.removeprefix("./")
        paths = [exact] if exact in context.fork else sorted(filter(matcher((exact,)), context.fork))
        wanted = [(line, _line_tests(line)) for line in rule.lines]
        wanted += [(pattern, _pattern_tests(pattern)) for pattern in rule.patterns]
        if not wanted:
            # A rule with only a path requires that the file stays.
            wanted = [(rule.path, [lambda _: True])]
        for text, tests in wanted:
            found = list(filter(None, _check_all(context, paths, text, tests)))
            if not found:
                message = f"the config declares {excerpt(text.encode())}, which the fork itself does not have"
                yield Finding(rule.path, message, "warning")
            yield from (outcome for outcome in found if outcome != "kept")
            outcomes += found
    if outcomes:
        intact = outcomes.count("kept")
        yield Note(f"{intact} of {len(outcomes)} declared lines kept ({intact / len(outcomes):.0%})")
    elif not context.config.config_retention:
        yield Note("nothing declared")


def _check_all(context: ScanContext, paths: list[str], text: str, tests: list[Test]) -> Iterator[_Outcome | None]:
    """Only the outcomes that are no fault are kept for later scans. The number of tests tells a line from a pattern."""
    known: dict[object, _Outcome | None] = kept(context.memo, "retained")
    keys = {path: (text, len(tests), path, context.result.get(path), path in context.undecided) for path in paths}
    new = [path for path in paths if keys[path] not in known]
    context.blobs.prefetch(tree.get(path) for path in new for tree in (context.fork, context.result))
    for path, key in keys.items():
        outcome = known[key] if key in known else _check(context, path, text, tests)
        if outcome in (None, "kept"):
            known[key] = outcome
        yield outcome


def _check(context: ScanContext, path: str, text: str, tests: list[Test]) -> _Outcome | None:
    """None where the fork's own file does not have `text`."""
    before, after = (context.blobs.read(tree.get(path)) for tree in (context.fork, context.result))
    if before is None or after is None:
        changed = context.fork[path] != context.result.get(path)
        return Unchecked(path, "the file is too large or cannot be read", blocks=changed)
    try:
        return _compare(context, path, text, tests, _FileText(path, before), _FileText(path, after))
    except RunawayPattern as error:
        return Unchecked(path, str(error), blocks=True)


def _compare(
    context: ScanContext, path: str, text: str, tests: list[Test], fork: _FileText, result: _FileText
) -> _Outcome | None:
    # The strictest test that the fork passes is the one that the result must pass.
    test = next((test for test in tests if test(fork)), None)
    if test is None:
        return None
    related: tuple[str, ...] = ()
    if path not in context.result:
        new_name = next((change.path for change in context.changes.values() if change.fork_path == path), path)
        fate = "its file is deleted"
        if new_name in context.result:
            fate, related = f"its file is renamed to {new_name}", (new_name,)
    elif test(result):
        return Unchecked(path, "waits for an answer") if path in context.undecided else "kept"
    else:
        *_, in_live_code, anywhere = tests
        fate = "it is commented out" if anywhere(result) and not in_live_code(result) else "it is gone"
    message = f"the config requires {excerpt(text.encode())}, and {fate}"
    return Finding(path, message, key=text, text=_lost_lines(path, text, test, fork, result), related=related)


def _lost_lines(path: str, text: str, test: Test, fork: _FileText, result: _FileText) -> tuple[bytes, ...]:
    """The fork's lines that have what is required, and that the result lacks."""
    kept = {line.text for line in significant_lines(result.live)}
    declared = {line.text for line in significant_lines(text.encode())}
    raw = fork.raw.split(b"\n")
    lost = []
    for line in significant_lines(fork.live):
        if line.text not in kept and (line.text in declared or test(_FileText(path, raw[line.number - 1]))):
            lost.append(line.text)
    return tuple(dict.fromkeys(lost))


def _squeezed(text: bytes) -> bytes:
    return b"\n".join(b" ".join(words) for line in text.split(b"\n") if (words := line.split()))


def _line_tests(line: str) -> list[Test]:
    """The strictest first. As with a pattern, the last two look in live code and anywhere."""
    wanted = _squeezed(line.encode())
    whole = b"\n%b\n" % wanted
    return [
        lambda text: whole in b"\n%b\n" % _squeezed(text.live),
        # A declared line may end in a comment.
        lambda text: whole in b"\n%b\n" % _squeezed(text.raw) and _starts_live(text, wanted),
        lambda text: wanted in _squeezed(text.live),
        lambda text: wanted in _squeezed(text.raw),
    ]


def _starts_live(text: _FileText, wanted: bytes) -> bool:
    return any(line and wanted.startswith(line) for line in _squeezed(text.live).split(b"\n"))


def _pattern_tests(pattern: str) -> list[Test]:
    search = Expression(pattern.encode(), re.MULTILINE).search

    def live(text: _FileText) -> bool:
        return bool(search(b"\n".join(line.rstrip() for line in text.live.split(b"\n"))))

    def anywhere(text: _FileText) -> bool:
        uncommented = re.sub(rb"(?m)^[ \t]*(?:#+|//+|;+|--)[ \t]*", b"", text.raw)
        return bool(search(text.raw) or search(uncommented))

    return [live, anywhere]
