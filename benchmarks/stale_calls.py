"""Planting a change of a function that the other side still calls. It reads every source file, so it is slow."""

import re
from collections import defaultdict

from planter import NOT_CODE, ending, patch

FUNCTION = {
    "py": rb"^def (\w{6,})\(",
    "go": rb"^func (\w{6,})\(",
    "ts": rb"^export (?:async )?function (\w{6,})\(",
    "js": rb"^export (?:async )?function (\w{6,})\(",
    "rs": rb"^pub (?:async )?fn (\w{6,})\(",
    "kt": rb"^(?:internal )?fun (\w{6,})\(",
    "cpp": rb"^[a-z][\w:<>]+ [*&]?(\w{6,})\([^;]*\{$",
    "php": rb"^\s+public static function (\w{6,})\(",
    "java": rb"^\s+public static \w+ (\w{6,})\(",
    "cs": rb"^\s+public static \w+ (\w{6,})\(",
}
PARAMETER = {
    "go": b"planted int",
    "ts": b"planted: number",
    "rs": b"planted: u8",
    "kt": b"planted: Int",
    "php": b"$planted",
}
PARAMETER |= dict.fromkeys(("cpp", "java", "cs"), b"int planted")
STATIC_CALL = rb"\b[A-Z]\w+(?:::|\.)(\w{6,})\("
PLAIN_CALL = rb"(?<![\w.:>])(?<!\) )(?<!def )(?<!fn )(?<!func )(?<!fun )(?<!function )(\w{6,})\("


def plant_stale_calls(planter):
    """Change a function that has one definition in the tree, and that one side's own lines call by its name."""
    files_with = index_files(planter)
    for side, changer in (("fork", "upstream"), ("upstream", "fork")):
        callers = defaultdict(list)
        for path in planter.candidates(side, 80, with_added=True):
            for name in called_names(planter, side, path):
                callers[name].append(path)
        for name in planter.random.sample(sorted(callers), min(40, len(callers))):
            break_function(planter, files_with, name, callers[name][0], changer)


def called_names(planter, side, path):
    """The functions that the lines which only `side` has in this file call."""
    language = ending(path)
    if language not in FUNCTION:
        return set()
    merged = planter.read(planter.merged, path)
    own = set(merged.split(b"\n")) - set(planter.read(planter.other(side), path).split(b"\n"))
    code = re.sub(rb'"[^"\n]*"', b"", b"\n".join(line for line in own if not NOT_CODE.match(line)))
    names = set(re.findall(STATIC_CALL if language in ("php", "java", "cs") else PLAIN_CALL, code))
    if language not in ("py", "ts", "js", "rs"):
        return names
    # Where names must be imported, only an imported one surely means the repository's function.
    return {name for name in names if re.search(rb"(?:import|use (?!std))[\w\s,:{(]*\b%b\b" % name, merged)}


def break_function(planter, files_with, name, caller, changer):
    language = ending(caller)
    paths = files_with[language].get(name, [])
    if len(paths) > 40:
        return
    planter.blobs.prefetch(planter.merged[path] for path in paths)
    declaration = (
        rb"(?m)^\s*(?:(?!return|else|await|new)[\w<>:*&]+ +)+[*&]?%b\([^;]*$|\b(?:def|fn|func|fun|function) %b\b"
        % (name, name)
    )
    homes = [
        path
        for path in paths
        if re.search(declaration, planter.read(planter.merged, path))
        or (language == "cpp" and ending(path) in ("h", "hpp"))
    ]
    if len(homes) != 1 or ending(homes[0]) != language or {*homes, caller} & planter.used or homes[0] == caller:
        return
    [home] = homes
    text = planter.read(planter.merged, home)
    found = [match for match in re.finditer(FUNCTION[language], text, re.MULTILINE) if match[1] == name]
    if len(found) != 1 or not planter.base.get(home) == planter.fork.get(home) == planter.upstream.get(home):
        return
    end = found[0].end(1)
    if planter.random.random() < 0.5:
        kind = "stale call: renamed"
        changed = text[:end] + b"Planted" + text[end:]
    else:
        comma = b"" if text[end + 1 :].lstrip().startswith(b")") else b", "
        kind = "stale call: new parameter"
        changed = text[: end + 1] + PARAMETER.get(language, b"planted") + comma + text[end + 1 :]
    planter.used.add(home)
    planter.edits[changer][home] = planter.edits["result"][home] = planter.blobs.add(changed)
    planter.put(
        "other",
        kind,
        caller,
        scanners=["reverse_impact"],
        name=name.decode(),
        changer=changer,
        change=patch(home, text, changed),
    )


def index_files(planter):
    """By file ending and word. C++ headers count as C++."""
    index = defaultdict(lambda: defaultdict(list))
    paths = {entry.oid: path for path, entry in planter.merged.items() if ending(path) in (*FUNCTION, "h", "hpp")}
    for oid, text in planter.blobs.stream(planter.merged[path] for path in paths.values()):
        path = paths[oid]
        language = "cpp" if ending(path) in ("h", "hpp") else ending(path)
        for word in set(re.findall(rb"\b\w{6,}(?=\()", text or b"")):
            index[language][word].append(path)
    return index
