"""In Go the files of a folder share one scope, so two sides can define a name twice without sharing a file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from merge_system.plan.sides import SIDES
from merge_system.plugin import Entry, FileChange, Finding, ScanContext
from merge_system.syntax.comments import split_comments
from merge_system.text.secrets import excerpt

_DECLARED = re.compile(rb"\n(?:func (?:\(\w* ?\*?(\w+)[^)]*\) )?|type |var |const )(\w+)")
# Files for one platform or build tag exclude each other.
_CONDITIONAL = re.compile(r"_(?:linux|darwin|windows|\w*bsd|js|wasm|amd64|arm|arm64|386)(?:_test)?\.go$")


def check_packages(context: ScanContext) -> Iterator[Finding]:
    shared = [changes for changes in _packages(context) if _is_changed_by_both(changes)]
    context.blobs.prefetch(context.result[change.path] for changes in shared for change in changes)
    for changes in shared:
        homes: dict[tuple[bytes, ...], list[FileChange]] = defaultdict(list)
        for change in changes:
            for name in _names(context.blobs.content(context.result[change.path])):
                homes[name].append(change)
        for name, (*earlier, last) in homes.items():
            if earlier and _is_new(context, name, [*earlier, last]):
                shown = excerpt(b".".join(filter(None, name[1:])))
                yield Finding(
                    last.path,
                    f"{shown} is now defined here and in {earlier[0].path}, in one package",
                    related=(earlier[0].path,),
                )


def _packages(context: ScanContext) -> Iterable[list[FileChange]]:
    """The changed Go files of the result, by folder."""
    folders: dict[str, list[FileChange]] = defaultdict(list)
    for path, change in context.changes.items():
        if not path.endswith(".go") or _CONDITIONAL.search(path):
            continue
        if path in context.result and path not in context.undecided:
            folders[path.rpartition("/")[0]].append(change)
    return folders.values()


def _is_changed_by_both(changes: list[FileChange]) -> bool:
    return all(any(change.changed_by(side) for change in changes) for side in SIDES)


def _names(content: bytes) -> set[tuple[bytes, ...]]:
    """The top-level names that a file declares, each as (package, receiver type, name)."""
    package = re.search(rb"(?m)^package (\w+)", content)
    if package is None or b"//go:build" in content[: package.start()] or b"// +build" in content[: package.start()]:
        return set()
    return {(package[1], owner, name) for owner, name in _DECLARED.findall(content) if name not in (b"init", b"_")}


def _is_new(context: ScanContext, name: tuple[bytes, ...], homes: list[FileChange]) -> bool:
    """Whether more of these files declare the name in the result than on either side, outside strings and comments."""

    def copies(entries: list[Entry | None]) -> int:
        texts = (re.sub(rb"`[^`]*`", b"", context.blobs.content(entry)) for entry in entries)
        return len([text for text in texts if name in _names(text) and name[2] in split_comments(".go", text)[0]])

    in_parents = max(copies([change.entry(side) for change in homes]) for side in SIDES)
    return copies([context.result[change.path] for change in homes]) > max(1, in_parents)
