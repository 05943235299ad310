"""In Go the files of a folder share one scope, so two sides can define a name twice without sharing a file."""

import re
from collections import defaultdict
from collections.abc import Iterator

from merge_system.plan.sides import SIDES
from merge_system.plugin import Entry, FileChange, Finding, ScanContext
from merge_system.syntax.comments import split_comments
from merge_system.text.secrets import excerpt

_DECLARED = re.compile(rb"\n(?:func (?:\(\w* ?\*?(\w+)[^)]*\) )?|type |var |const )(\w+)")
# Files for one platform or build tag exclude each other.
_CONDITIONAL = re.compile(r"_(?:linux|darwin|windows|\w*bsd|js|wasm|amd64|arm|arm64|386)(?:_test)?\.go$")


def check_packages(context: ScanContext) -> Iterator[Finding]:
    folders: dict[str, list[FileChange]] = defaultdict(list)
    for path, change in context.changes.items():
        if (
            path.endswith(".go")
            and path in context.result
            and path not in context.undecided
            and not _CONDITIONAL.search(path)
        ):
            folders[path.rpartition("/")[0]].append(change)
    shared = [
        changes for changes in folders.values() if all(any(c.changed_by(side) for c in changes) for side in SIDES)
    ]
    context.blobs.prefetch(context.result[change.path] for changes in shared for change in changes)
    for changes in shared:
        homes: dict[tuple[bytes, ...], list[FileChange]] = defaultdict(list)
        for change in changes:
            for name in _names(context.blobs.read(context.result[change.path]) or b""):
                homes[name].append(change)
        for name, (*earlier, last) in homes.items():
            if earlier and _is_new(context, name, [*earlier, last]):
                shown = excerpt(b".".join(filter(None, name[1:])))
                yield Finding(
                    last.path,
                    f"{shown} is now defined here and in {earlier[0].path}, in one package",
                    related=(earlier[0].path,),
                )


def _names(content: bytes) -> set[tuple[bytes, ...]]:
    """Each as its package, its receiver and itself."""
    package = re.search(rb"(?m)^package (\w+)", content)
    if package is None or b"//go:build" in content[: package.start()] or b"// +build" in content[: package.start()]:
        return set()
    return {(package[1], owner, name) for owner, name in _DECLARED.findall(content) if name not in (b"init", b"_")}


def _is_new(context: ScanContext, name: tuple[bytes, ...], homes: list[FileChange]) -> bool:
    def copies(entries: list[Entry | None]) -> int:
        texts = (re.sub(rb"`[^`]*`", b"", context.blobs.read(entry) or b"") for entry in entries)
        return sum(name in _names(text) and name[2] in split_comments(".go", text)[0] for text in texts)

    in_parents = max(copies([change.entry(side) for change in homes]) for side in SIDES)
    return copies([context.result[change.path] for change in homes]) > max(1, in_parents)
