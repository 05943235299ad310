"""Planting the loss of a passage or of a file. It uses difflib and regular expressions."""

import difflib
import re
from pathlib import PurePosixPath

from planter import COMMENT, NOT_CODE, ending

STATEMENT = re.compile(rb"\w\(|\w\s*:?=\s*\S|^\s*(?:import|use|return)\b|^\s*\"?[\w.-]+\"?: \S")
TWINS = {
    ".ts": ".tsx",
    ".tsx": ".ts",
    ".js": "/index.js",
    ".jsx": ".js",
    ".py": "/__init__.py",
    ".rs": "/mod.rs",
    ".java": ".kt",
}


def code_hunks(old, new, tag):
    """The passages that `new` inserts or deletes, where they are plainly code and the other version lacks them.

    Each comes with the three lines that precede its place in `new`.
    """
    other = old if tag == "insert" else new
    squeezed = b"".join(b"".join(other).split())
    for kind, old_start, old_end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if kind != tag:
            continue
        if kind == "insert":
            before, passage = new[:new_start], new[new_start:new_end]
        else:
            before, passage = old[:old_start], old[old_start:old_end]
        if touches_comment(b"".join(before), b"".join(passage)):
            continue
        statements = [line for line in passage if not NOT_CODE.match(line) and STATEMENT.search(line)]
        if any(b"".join(line.split()).rstrip(b",") not in squeezed for line in statements):
            yield b"".join(passage), b"".join(new[max(0, new_start - 3) : new_start])


def touches_comment(before, passage):
    """Whether a block comment or a docstring is open at the end of `before`, or opens in `passage`."""
    if before.count(b'"""') % 2 == 1 or before.rfind(b"/*") > before.rfind(b"*/"):
        return True
    return b"/*" in passage or b'"""' in passage


def hunk_of(planter, side, tag):
    for path in planter.candidates(side):
        old, new, merged = (planter.read(tree, path) for tree in (planter.base, getattr(planter, side), planter.merged))
        for passage, anchor in code_hunks(old.splitlines(True), new.splitlines(True), tag):
            unique = merged.count(passage if tag == "insert" else anchor) == 1
            if unique and (tag == "delete" or passage not in planter.read(planter.other(side), path)):
                return path, merged, passage, anchor
    return None


def plant_line_losses(planter):
    for side in ("fork", "upstream"):
        if found := hunk_of(planter, side, "insert"):
            path, merged, passage, _ = found
            planter.put("drop", "passage dropped", path, merged.replace(passage, b""), side=side)
        if found := hunk_of(planter, side, "delete"):
            path, merged, passage, anchor = found
            planter.put("drop", "deletion undone", path, merged.replace(anchor, anchor + passage), side=side)
        if found := hunk_of(planter, side, "insert"):
            path = found[0]
            planter.put("drop", "file replaced whole", path, planter.read(planter.other(side), path), side=side)
    if (found := hunk_of(planter, "fork", "insert")) and ending(found[0]) in COMMENT:
        path, merged, passage, _ = found
        commented = b"".join(COMMENT[ending(path)] + line for line in passage.splitlines(True))
        planter.put("drop", "commented out", path, merged.replace(passage, commented), side="fork")


def plant_scar_and_declared_line(planter):
    for kind, scanner in (("scar lost again", "scar_list"), ("declared line lost", "config_retention")):
        found = hunk_of(planter, "fork", "insert")
        if not found:
            continue
        path, merged, passage, _ = found
        lines = [line for line in passage.splitlines() if not NOT_CODE.match(line) and merged.count(line.strip()) == 1]
        if not lines:
            continue
        planter.put("drop", kind, path, merged.replace(passage, b""), [scanner], side="fork")
        if scanner == "scar_list":
            planter.scars[path] = planter.blobs.add(planter.read(planter.fork, path).replace(passage, b""))
        else:
            planter.config.append({"path": path, "lines": [max(lines, key=len).decode(errors="replace")]})


def plant_twin(planter):
    unsuitable = {*planter.base, *planter.upstream, *planter.used}
    added = [path for path in planter.fork if path in planter.merged and path not in unsuitable]
    for path in planter.random.sample(added, min(1, len(added))):
        name = PurePosixPath(path)
        competes = name.suffix in TWINS and name.stem not in ("index", "mod", "__init__") and "." not in name.stem
        twin = f"{name.with_suffix('')}{TWINS[name.suffix]}" if competes else str(name.with_name(name.name.swapcase()))
        if twin not in planter.merged:
            planter.put("other", "competing file", path, scanners=["shadow_conflict"], twin=twin)
            planter.edits["upstream"][twin] = planter.edits["result"][twin] = planter.blobs.add(b"\n")
