"""How large a merge may be."""

from collections import Counter
from collections.abc import Iterator, Sequence

from merge_system.plugin import Finding, ScanContext, Unchecked
from merge_system.text.diff import hunks, is_binary, split_lines
from merge_system.text.display import count

from .changes import PathChange, once_per_change
from .findings import Rule, unreadable


def check_limits(context: ScanContext, changes: Sequence[PathChange]) -> Iterator[Finding | Unchecked]:
    limits = context.config.policy.limits
    if limits.files is not None and len(changes) > limits.files:
        rule = Rule("limits.files", f"the policy allows {limits.files:,}")
        yield rule.broken("", f"the merge changes {count(len(changes), 'file')}")
    if limits.lines is not None:
        yield from _check_lines(context, changes, limits.lines)
    if limits.largest_file is not None:
        yield from _check_bytes(context, changes, limits.largest_file)


def _check_lines(context: ScanContext, changes: Sequence[PathChange], limit: int) -> Iterator[Finding | Unchecked]:
    sizes: Counter[str] = Counter()
    for change, size in once_per_change(context, "changed lines", _changed_lines, changes):
        if size:
            sizes[change.path] += size
        elif size is None and context.natures.get(change.path) != "binary":
            yield unreadable(change.path, "limits.lines")
    if sizes.total() > limit:
        [(path, most)] = sizes.most_common(1)
        effect = f"the merge adds and removes {count(sizes.total(), 'line')}, {most:,} of them in {path}"
        yield Rule("limits.lines", f"the policy allows {limit:,}").broken("", effect, related=(path,))


def _changed_lines(_change: PathChange, old: bytes | None, new: bytes | None) -> int | None:
    if old is None or new is None:
        return None
    if is_binary(old) or is_binary(new):
        return 0
    changed = hunks(split_lines(old), split_lines(new))
    return sum((hunk.old_end - hunk.old_start) + (hunk.new_end - hunk.new_start) for hunk in changed)


def _sizes(_change: PathChange, *contents: bytes | None) -> list[int | None]:
    return [None if content is None else len(content) for content in contents]


def _check_bytes(context: ScanContext, changes: Sequence[PathChange], limit: int) -> Iterator[Finding]:
    """A file that the fork already has over the limit may change, as long as it does not grow."""
    rule = Rule("limits.file_bytes", f"the policy allows {count(limit, 'byte')} in one file")
    written = [change for change in changes if change.has_new_content]
    for change, (old, new) in once_per_change(context, "sizes", _sizes, written):
        if new is None:
            yield rule.broken(
                change.path, f"{change.effect}, and it is too large to read, or not in this clone", related=change.names
            )
        elif old is not None and new > max(limit, old):
            yield rule.broken(change.path, f"{change.effect}, and it has {count(new, 'byte')}", related=change.names)
