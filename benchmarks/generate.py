"""Generate a large fork: branch `main` is the fork, and `upstream` is what it merges.

Of 10,000 files the fork changes 1,500 and upstream 4,000. Both change 600, and 150 of those conflict.
`--files` scales every count.
"""

import argparse
import random
import subprocess
from pathlib import Path

import corpus

FUNCTIONS = 16
COMMITS = 20

TEMPLATES = {
    "py": ("import os\n", "\n\ndef {name}(value, scale):\n    total = value * {factor} + scale\n    limit = {limit}\n"
           "    if total > limit:\n        return limit\n    return total\n"),
    "ts": ('import * as os from "os";\n', "\nexport function {name}(value: number, scale: number): number {{\n"
           "  const total = value * {factor} + scale;\n  const limit = {limit};\n"
           "  if (total > limit) {{\n    return limit;\n  }}\n  return total;\n}}\n"),
    "go": ("package part\n", "\nfunc {name}(value int, scale int) int {{\n\ttotal := value*{factor} + scale\n"
           "\tlimit := {limit}\n\tif total > limit {{\n\t\treturn limit\n\t}}\n\treturn total\n}}\n"),
}  # fmt: skip

CALLERS = {
    "py": ("from .{module} import {name}\n\nresult = {name}(1, 2)\n", "offset"),
    "ts": ('import {{ {name} }} from "./{module}";\n\nexport const result = {name}(1, 2);\n', "offset: number"),
    "go": ("package part\n\nvar result{number} = {name}(1, 2)\n", "offset int"),
}


def path_of(number):
    return f"src/area{number // 500}/part{number // 25}/module{number}.{list(TEMPLATES)[number // 25 % 3]}"


def source(number, edits=()):
    """`edits` has (function, field, value) triples. A function past the last one is added."""
    header, template = TEMPLATES[path_of(number).rpartition(".")[2]]
    functions = {
        index: {"name": f"Compute{number}x{index}", "factor": index + 2, "limit": 1000 + number}
        for index in (*range(FUNCTIONS), *(edit[0] for edit in edits))
    }
    for index, field, value in edits:
        functions[index][field] = value
    return header + "".join(template.format(**fields) for fields in functions.values())


def changes(files):
    order = random.Random(1).sample(range(files), files)
    conflicts, both, fork_only, upstream_only = (files * share // 10_000 for share in (150, 600, 900, 3400))
    fork = {number: [(2, "limit", 7)] for number in order[: both + fork_only]}
    upstream = {number: [(12, "factor", 99)] for number in order[:both] + order[both + fork_only :][:upstream_only]}
    for position, number in enumerate(order[:conflicts]):
        # In turn: one value changed twice, neighbouring lines, and a function added by each side.
        if position % 3 == 0:
            upstream[number].append((2, "limit", 55))
        elif position % 3 == 1:
            upstream[number].append((2, "factor", 55))
        else:
            fork[number].append((FUNCTIONS, "limit", 1))
            upstream[number].append((FUNCTIONS + 1, "limit", 2))
    return ({path_of(number): source(number, edits) for number, edits in side.items()} for side in (fork, upstream))


def commit(branch, message, contents, start="", time=1_800_000_000):
    head = f"commit refs/heads/{branch}\ncommitter Bench <bench@example.com> {time} +0000\n"
    files = (f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in contents)
    return f"{head}data {len(message)}\n{message}\n{start}" + "".join(files)


def broken_callers(files, count, taken):
    """For `count` modules that nobody else changes, a caller on the fork and a new parameter upstream."""
    fork, upstream = {}, {}
    unchanged = [number for number in range(files) if path_of(number) not in taken]
    spacing = max(1, files // (count * 3 + 1))
    for number in unchanged[::spacing][:count]:
        path, name = Path(path_of(number)), f"Compute{number}x5"
        caller, parameter = CALLERS[path.suffix[1:]]
        fork[f"{path.with_suffix('')}_caller{path.suffix}"] = caller.format(name=name, module=path.stem, number=number)
        upstream[str(path)] = source(number).replace(f"{name}(", f"{name}({parameter}, ")
    return fork, upstream


def history(branch, commits, start):
    """Small commits, to a few hundred notes that only this branch has."""
    first_time = 1_700_000_000 - commits if branch == "base" else 1_700_000_000
    for step in range(commits):
        note = [(f"notes/{branch}/{step % 20}/{step % 400}.txt", f"{step}\n")]
        yield commit(branch, f"Note {step}", note, "" if step else start, first_time + step)


def generate(folder, files=10_000, broken=0, commits=0):
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    everything = ((path_of(number), source(number)) for number in range(files))
    stream = [commit("base", "Base", everything, time=1_600_000_000), *history("base", commits // 2, "")]
    sides = list(changes(files))
    extras = broken_callers(files, broken, {*sides[0], *sides[1]})
    for branch, contents, extra in zip(("main", "upstream"), sides, extras, strict=True):
        items = list((contents | extra).items())
        stream += history(branch, commits // 4, "from refs/heads/base\n")
        for step in range(COMMITS):
            start = "" if step or commits >= 4 else "from refs/heads/base\n"
            stream.append(commit(branch, f"Change {step} on {branch}", items[step::COMMITS], start))
    corpus.git(folder, "fast-import", "--quiet", input="".join(stream).encode())
    corpus.git(folder, "reset", "--quiet", "--hard")


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("folder", type=Path)
    arguments.add_argument("--files", type=int, default=10_000)
    arguments.add_argument("--broken", type=int, default=0, help="how many of the fork's callers upstream breaks")
    arguments.add_argument("--commits", type=int, default=0, help="more history: half before the fork, half since")
    generate(**vars(arguments.parse_args()))
