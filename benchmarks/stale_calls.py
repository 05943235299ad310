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


def plant_stale_calls(planter):
    """Change a function that has one definition in the tree, and that one side's own lines call by its name."""
    files_with = index_files(planter)
    for side in ("fork", "upstream"):
        calls = defaultdict(list)
        for path in planter.candidates(side, 80, with_added=True):
            own = set(planter.read(planter.merged, path).split(b"\n")) - set(
                planter.read(planter.other(side), path).split(b"\n")
            )
            text = re.sub(rb'"[^"\n]*"', b"", b"\n".join(line for line in own if not NOT_CODE.match(line)))
            call = (
                rb"\b[A-Z]\w+(?:::|\.)(\w{6,})\("
                if ending(path) in ("php", "java", "cs")
                else rb"(?<![\w.:>])(?<!\) )(?<!def )(?<!fn )(?<!func )(?<!fun )(?<!function )(\w{6,})\("
            )
            for name in set(re.findall(call, text)) if ending(path) in FUNCTION else ():
                # Where names must be imported, only an imported one surely means the repository's function.
                imported = rb"(?:import|use (?!std))[\w\s,:{(]*\b%b\b" % name
                if ending(path) not in ("py", "ts", "js", "rs") or re.search(
                    imported, planter.read(planter.merged, path)
                ):
                    calls[name].append(path)
        for name in planter.random.sample(sorted(calls), min(40, len(calls))):
            break_function(planter, files_with, name, calls[name][0], "upstream" if side == "fork" else "fork")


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
        kind, changed = "stale call: renamed", text[:end] + b"Planted" + text[end:]
    else:
        comma = b"" if text[end + 1 :].lstrip().startswith(b")") else b", "
        kind, changed = (
            "stale call: new parameter",
            text[: end + 1] + PARAMETER.get(language, b"planted") + comma + text[end + 1 :],
        )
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
        for word in set(re.findall(rb"\b\w{6,}(?=\()", text or b"")):
            index[{"h": "cpp", "hpp": "cpp"}.get(ending(paths[oid]), ending(paths[oid]))][word].append(paths[oid])
    return index
