"""Lines and patterns that the config declares must stay in the result, live and in their file."""

import re
from collections.abc import Callable, Iterator

from merge_system.plugin import Finding, Note, ScanContext, ScanItem, Unchecked, hookimpl
from merge_system.scan.account.lines import significant_lines
from merge_system.syntax.comments import split_comments
from merge_system.text.patterns import Expression, RunawayPattern, matcher
from merge_system.text.secrets import excerpt


class _Text:
    def __init__(self, path: str, content: bytes) -> None:
        self.raw = content.replace(b"\r\n", b"\n")
        self.live = split_comments(path, self.raw)[0]


Test = Callable[[_Text], bool]


@hookimpl
def scan(context: ScanContext) -> Iterator[ScanItem]:
    kept = declared = 0
    for rule in context.config.config_retention:
        exact = rule.path.removeprefix("./")
        paths = [exact] if exact in context.fork else sorted(filter(matcher((exact,)), context.fork))
        context.blobs.prefetch(tree.get(path) for path in paths for tree in (context.fork, context.result))
        wanted = [(line, _line_tests(line)) for line in rule.lines]
        wanted += [(pattern, _pattern_tests(pattern)) for pattern in rule.patterns]
        for text, tests in wanted or [(rule.path, [lambda _: True])]:
            outcomes = [_check(context, path, text, tests) for path in paths]
            if all(outcome is None for outcome in outcomes):
                message = f"the config declares {excerpt(text.encode())}, which the fork itself does not have"
                yield Finding(rule.path, message, "warning")
            declared += sum(outcome is not None for outcome in outcomes)
            kept += sum(outcome is True for outcome in outcomes)
            yield from (outcome for outcome in outcomes if isinstance(outcome, Finding | Unchecked))
    if declared:
        yield Note(f"{kept} of {declared} declared lines kept ({kept / declared:.0%})")
    elif not context.config.config_retention:
        yield Note("nothing declared")


def _check(context: ScanContext, path: str, text: str, tests: list[Test]) -> Finding | Unchecked | bool | None:
    """True where it is kept, and None where the fork's file does not have it."""
    before, after = (context.blobs.read(tree.get(path)) for tree in (context.fork, context.result))
    if before is None or after is None:
        changed = context.fork[path] != context.result.get(path)
        return Unchecked(path, "the file is too large or cannot be read", blocks=changed)
    try:
        return _compare(context, path, text, tests, _Text(path, before), _Text(path, after))
    except RunawayPattern as error:
        return Unchecked(path, str(error), blocks=True)


def _compare(
    context: ScanContext, path: str, text: str, tests: list[Test], fork: _Text, result: _Text
) -> Finding | Unchecked | bool | None:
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
        return Unchecked(path, "waits for an answer") if path in context.undecided else True
    else:
        fate = "it is commented out" if tests[-1](result) and not tests[-2](result) else "it is gone"
    message = f"the config requires {excerpt(text.encode())}, and {fate}"
    return Finding(path, message, key=text, text=_lost_lines(path, text, test, fork, result), related=related)


def _lost_lines(path: str, text: str, test: Test, fork: _Text, result: _Text) -> tuple[bytes, ...]:
    """The fork's lines that have what is required, and that the result lacks."""
    kept = {line.text for line in significant_lines(result.live)}
    declared = {line.text for line in significant_lines(text.encode())}
    raw = fork.raw.split(b"\n")
    lost = []
    for line in significant_lines(fork.live):
        if line.text not in kept and (line.text in declared or test(_Text(path, raw[line.number - 1]))):
            lost.append(line.text)
    return tuple(dict.fromkeys(lost))


def _squeezed(text: bytes) -> bytes:
    return b"\n".join(b" ".join(words) for line in text.split(b"\n") if (words := line.split()))


def _line_tests(line: str) -> list[Test]:
    wanted = _squeezed(line.encode())
    whole = b"\n%b\n" % wanted
    return [
        lambda text: whole in b"\n%b\n" % _squeezed(text.live),
        # A declared line may end in a comment.
        lambda text: whole in b"\n%b\n" % _squeezed(text.raw) and _starts_live(text, wanted),
        lambda text: wanted in _squeezed(text.live),
        lambda text: wanted in _squeezed(text.raw),
    ]


def _starts_live(text: _Text, wanted: bytes) -> bool:
    return any(line and wanted.startswith(line) for line in _squeezed(text.live).split(b"\n"))


def _pattern_tests(pattern: str) -> list[Test]:
    search = Expression(pattern.encode(), re.MULTILINE).search

    def live(text: _Text) -> bool:
        return bool(search(b"\n".join(line.rstrip() for line in text.live.split(b"\n"))))

    def anywhere(text: _Text) -> bool:
        uncommented = re.sub(rb"(?m)^[ \t]*(?:#+|//+|;+|--)[ \t]*", b"", text.raw)
        return bool(search(text.raw) or search(uncommented))

    return [live, anywhere]
