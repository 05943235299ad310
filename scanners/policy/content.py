"""Patterns that no line may match if the merge brings it into a file."""

from collections import Counter
from collections.abc import Iterator, Sequence

from merge_system.plugin import Finding, ScanContext, Unchecked
from merge_system.syntax.languages import language_of
from merge_system.text.diff import is_binary
from merge_system.text.display import count
from merge_system.text.patterns import Expression, RunawayPattern, matcher
from merge_system.text.secrets import excerpt

from .changes import PathChange, with_contents
from .findings import Rule, digest, unreadable


def check_content(context: ScanContext, changes: Sequence[PathChange]) -> Iterator[Finding | Unchecked]:
    for number, denied in enumerate(context.config.policy.deny_content, 1):
        demand = denied.reason or f"the policy denies new lines that match {excerpt(denied.pattern.encode())}"
        rule, covers = Rule("deny_content", demand, number), matcher(denied.paths)
        pattern = Expression(denied.pattern)
        covered = [change for change in changes if change.new and covers(change.path)]
        for change, old, new in with_contents(context, covered):
            if new is None and context.natures.get(change.path) != "binary":
                yield unreadable(change.path, "deny_content")
            if new is None or not _is_text(change.path, old, new):
                continue
            # What was allowed under the old name is new to this rule.
            known = old if old and covers(change.old_path) else b""
            try:
                lines = list(_new_matches(pattern, known, new))
            except RunawayPattern as error:
                yield Unchecked(change.path, str(error), blocks=True)
                break
            if lines:
                texts = [text for _, text in lines]
                # A pattern is often for the fork's own kind of secret, so the line is never quoted.
                effect = f"the merge brings {count(len(lines), 'such line')}"
                yield rule.broken(change.path, effect, f"{denied.pattern} {digest(sorted(texts))}", lines[0][0])


def _is_text(path: str, old: bytes | None, new: bytes) -> bool:
    """One NUL byte from upstream must not hide source code, or a file that was text, from the rule."""
    if not is_binary(new) or language_of(path):
        return True
    return bool(old and not is_binary(old))


def _new_matches(pattern: Expression[str], old: bytes, new: bytes) -> Iterator[tuple[int, bytes]]:
    """A line that only moved, or was indented, is not new. One more copy of it is."""
    known = Counter(text for _, text in _matches(pattern, old))
    for number, text in _matches(pattern, new):
        known[text] -= 1
        if known[text] < 0:
            yield number, text


def _matches(pattern: Expression[str], content: bytes) -> Iterator[tuple[int, bytes]]:
    for number, line in enumerate(content.decode("utf-8-sig", "replace").split("\n"), 1):
        if pattern.search(line.removesuffix("\r")):
            yield number, line.strip().encode()
