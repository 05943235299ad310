"""Which files a merge may touch, and in what way."""

from collections.abc import Callable, Iterator, Sequence

from merge_system.git.objects import SUBMODULE, SYMLINK
from merge_system.plugin import Finding, ScanContext, Unchecked
from merge_system.text.diff import is_binary
from merge_system.text.patterns import matcher

from .changes import PathChange, with_contents
from .findings import Rule


def check_denied(context: ScanContext, changes: Sequence[PathChange]) -> Iterator[Finding | Unchecked]:
    rule = Rule("deny_paths", "the policy denies any change to this path")
    denied = matcher(context.config.policy.deny_paths)
    return (
        rule.broken(change.path, change.effect, related=change.names)
        for change in changes
        if any(map(denied, change.names))
    )


def check_allowed(context: ScanContext, changes: Sequence[PathChange]) -> Iterator[Finding | Unchecked]:
    rule = Rule("allow_paths", "the policy allows changes to other paths only")
    allowed = matcher(context.config.policy.allow_paths)
    return (
        rule.broken(change.path, change.effect, related=change.names)
        for change in changes
        if not all(map(allowed, change.names))
    )


def check_immutable(context: ScanContext, changes: Sequence[PathChange]) -> Iterator[Finding | Unchecked]:
    rule = Rule("immutable_paths", "the policy lets files be added here, but never changed")
    fixed = matcher(context.config.policy.immutable_paths)
    return (
        rule.broken(change.path, change.effect, related=change.names)
        for change in changes
        if change.old and fixed(change.old_path)
    )


def check_kinds(context: ScanContext, changes: Sequence[PathChange]) -> Iterator[Finding | Unchecked]:
    for number, denied in enumerate(context.config.policy.deny_changes, 1):
        rule = Rule("deny_changes", denied.reason or "the policy denies this kind of change here", number)
        covers = matcher(denied.paths)
        covered = [change for change in changes if any(map(covers, change.names))]
        binary = set(_binary(context, covered)) if "binary" in denied.kinds else set()
        for change in covered:
            kinds = _kinds(change, covers)
            if change in binary:
                kinds.add("binary")
            if found := ", ".join(sorted(kinds.intersection(denied.kinds))):
                yield rule.broken(change.path, f"{change.effect} ({found})", found, related=change.names)


def _kinds(change: PathChange, covers: Callable[[str], object]) -> set[str]:
    """To a rule, a file that is renamed out of its paths is deleted, and one that is renamed into them is added."""
    old, new = change.old, change.new
    modes = {entry.mode for entry in (old, new) if entry}
    tests = {
        "add": not (old and covers(change.old_path)),
        "delete": not (new and covers(change.path)),
        "modify": old and new and old.oid != new.oid,
        "rename": change.path != change.old_path,
        "mode": len(modes) > 1,
        "symlink": SYMLINK in modes,
        "submodule": SUBMODULE in modes,
    }
    return {kind for kind, holds in tests.items() if holds}


def _binary(context: ScanContext, changes: Sequence[PathChange]) -> Iterator[PathChange]:
    """A file that is too large to read counts, since nobody can review it either."""
    files = [change for change in changes if any(entry and entry.is_file for entry in (change.old, change.new))]
    for change, old, new in with_contents(context, files):
        if context.natures.get(change.path) == "binary" or any(text is None or is_binary(text) for text in (old, new)):
            yield change
