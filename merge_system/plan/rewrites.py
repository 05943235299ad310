"""The config's rewrites, such as a new product name, applied to upstream's side before the merge."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from merge_system.config.settings import Rewrite
from merge_system.git.objects import Blobs, Edits, Entry
from merge_system.plan.survey import FileChange, Survey
from merge_system.text.diff import is_binary, split_lines
from merge_system.text.patterns import Expression, matcher


class _Rule(NamedTuple):
    applies_to: Callable[[str], object]
    old: Expression[bytes]
    new: bytes


def rewritten(survey: Survey, rewrites: Sequence[Rewrite]) -> tuple[Edits, Edits]:
    """Edits to the base and to upstream. A line that the fork still has as it was is left alone."""
    rules = [_compile(rewrite) for rewrite in rewrites]
    changes = [change for change in survey.files.values() if _needs_rewriting(change, rules)]
    blobs = survey.blobs
    blobs.prefetch(entry for change in changes for entry in change.versions)
    base: dict[str, Entry] = {}
    upstream: dict[str, Entry] = {}
    for change in changes:
        own_rules = [rule for rule in rules if rule.applies_to(change.path)]
        spared = set(split_lines(blobs.content(change.fork)))
        if change.base_path and (entry := _rewrite_file(blobs, change.base, own_rules, spared)):
            base[change.base_path] = entry
        if change.upstream_path and (entry := _rewrite_file(blobs, change.upstream, own_rules, spared)):
            upstream[change.upstream_path] = entry
    return base, upstream


def _compile(rewrite: Rewrite) -> _Rule:
    old, new = rewrite.as_expression()
    return _Rule(matcher(rewrite.paths), Expression(old.pattern), new)


def _needs_rewriting(change: FileChange, rules: Sequence[_Rule]) -> bool:
    if change.upstream is None or not change.upstream.is_file or change.upstream == change.base:
        return False
    return any(rule.applies_to(change.path) for rule in rules)


def _rewrite_file(blobs: Blobs, entry: Entry | None, rules: Sequence[_Rule], spared: set[bytes]) -> Entry | None:
    """None if no rule finds anything in it."""
    content = blobs.content(entry)
    if entry is None or not content or is_binary(content):
        return None
    if not any(rule.old.search(content) for rule in rules):
        return None
    lines = (line if line in spared else _rewrite_line(line, rules) for line in split_lines(content))
    return blobs.add(b"".join(lines), entry.mode)


def _rewrite_line(line: bytes, rules: Sequence[_Rule]) -> bytes:
    for rule in rules:
        line = rule.old.sub(rule.new, line)
    return line
