"""Make random edits whose right merge is known, and count how often a settled conflict is another.

Each side edits, adds, deletes, moves, swaps or wraps parts of a small program, in which many statements look alike.
The right result is both sides' edits, made to the same parts in either order. Only git's conflicts count.
"""

import argparse
import json
import random
from collections import Counter
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import permutations

import corpus
import yaml

from merge_system.commands.file import merge_single_file
from merge_system.git.merge import merge_file

WORDS = "order user cart stock price label token cache draft audit queue theme route limit batch owner quota".split()


@dataclass
class Part:
    kind: str
    id: str
    fields: dict = field(default_factory=dict)
    parts: list = field(default_factory=list)

    def descendants(self):
        """Each with its parent."""
        for part in self.parts:
            yield part, self
            yield from part.descendants()


class Author:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = [f"{one}_{other}" for one, other in permutations(WORDS, 2)]
        self.random.shuffle(self.names)

    def make(self, kind, may_nest=True):
        name, choose, some = self.names.pop(), self.random.choice, range(self.random.randint(1, 3))
        if kind == "call":
            return Part(kind, name, {"verb": choose(["send"] * 3 + ["store"]), "what": name, "how": choose("aab")})
        if kind == "if":
            return Part(kind, name, {}, [self.make("branch", False) for _ in some])
        body = [self.make("if" if may_nest and self.random.random() < 0.4 else "call") for _ in some]
        return Part(kind, name, {"name": name} | ({"test": "ready"} if kind == "branch" else {}), body)

    def edit(self, root):
        """A verb, the id of the part, and what else the verb needs."""
        choose, everything = self.random.choice, list(root.descendants())
        part, parent = choose(everything)
        siblings = [other.id for other in parent.parts if other is not part]
        calls = [other.id for other, _ in everything if other.kind == "call" and other is not part]
        match choose("set set set add add delete move swap wrap".split()):
            case "set" if part.fields:
                return "set", part.id, choose(list(part.fields)), self.names.pop()
            case "add":
                return "add", part.id, choose((0, 1)), self.make("call" if part.kind == "if" else part.kind, False)
            case "delete" if siblings:
                return "delete", part.id, deepcopy(part)
            case "swap" if siblings:
                return "swap", part.id, choose(siblings)
            case "move" if part.kind == "call" and siblings and calls:
                return "move", part.id, choose(calls)
            case "wrap" if part.kind in ("call", "if"):
                return "wrap", part.id, Part("if", self.names.pop(), {}, [self.make("branch", False)])
        return self.edit(root)


def apply(root, verb, identifier, *details):
    """Raises LookupError where the other side's edits leave no sense in this one."""
    places = {part.id: (part, parent.parts) for part, parent in root.descendants()}
    part, siblings = places[identifier]
    index = siblings.index(part)
    match verb, *deepcopy(details):
        case "set", key, value:
            part.fields[key] = value
        case "add", offset, new:
            siblings.insert(index + offset, new)
        case "delete", unchanged if unchanged == part:
            del siblings[index]
        case "swap", other if places[other][1] is siblings:
            siblings[siblings.index(places[other][0])], siblings[index] = part, places[other][0]
        case "move", other:
            before, home = places[other]
            del siblings[index]
            home.insert(home.index(before) + 1, part)
        case "wrap", wrapper:
            wrapper.parts[0].parts = [part]
            siblings[index] = wrapper
        case _:
            raise LookupError


def program(part, forms, indent="", is_first=True):
    """`forms` has each kind's text before and after its parts. `else` is a branch that is not the first."""
    before, after = forms["else" if part.kind == "branch" and not is_first else part.kind]
    inner = indent + "    " if part.kind in ("function", "branch") else indent
    body = "".join(program(child, forms, inner, not index) for index, child in enumerate(part.parts))
    return before.format(i=indent, **part.fields) + body + after.format(i=indent)


def data(part):
    steps = [data(child) for child in part.parts]
    if part.kind == "file":
        return {step.pop("name"): step for step in steps}
    return part.fields | ({"steps": steps} if steps else {})


PYTHON = {
    "file": ("", ""),
    "function": ("def {name}(a, b):\n", "\n\n"),
    "if": ("", ""),
    "branch": ("{i}if {test}({name}):\n", ""),
    "else": ("{i}elif {test}({name}):\n", ""),
    "call": ("{i}api.{verb}({what}, {how})\n", ""),
}
JAVASCRIPT = {
    "file": ("", ""),
    "function": ("function {name}(a, b) {{\n", "}}\n\n\n"),
    "if": ("", "\n"),
    "branch": ("{i}if ({test}({name})) {{\n", "{i}}}"),
    "else": (" else if ({test}({name})) {{\n", "{i}}}"),
    "call": ("{i}api.{verb}({what}, {how});\n", ""),
}


def functions_in(text):
    """Their order has no meaning."""
    return sorted(filter(None, map(str.strip, text.split("\n\n"))))


FORMATS = {
    "a.py": (lambda root: program(root, PYTHON), functions_in),
    "a.js": (lambda root: program(root, JAVASCRIPT), functions_in),
    "a.yaml": (lambda root: yaml.safe_dump(data(root), sort_keys=False), yaml.safe_load),
    "a.json": (lambda root: json.dumps(data(root), indent=2) + "\n", json.loads),
}


def trial(case):
    name, seed = case
    author, (write, read) = Author(seed), FORMATS[name]
    base = Part("file", "", {}, [author.make("function") for _ in range(author.random.randint(1, 2))])
    sides, edits = [deepcopy(base), deepcopy(base)], [[], []]
    for side, made in zip(sides, edits, strict=True):
        for _ in range(author.random.choice((1, 1, 2))):
            made.append(author.edit(side))
            apply(side, *made[-1])
    inputs = [write(root).encode() for root in (base, *sides)]
    if not merge_file(*inputs).regions:
        return "clean"
    if (draft := merge_single_file(name, *inputs)).regions:
        return "asked"
    ours, theirs = ({edit[:3] for edit in made if edit[0] == "set"} for made in edits)
    if ours & theirs:
        # Both sides set the same field, so no merge is right.
        return "wrong"
    for side, own, others in zip(sides, edits, edits[::-1], strict=True):
        with suppress(LookupError):
            for edit in others:
                if edit not in own:
                    apply(side, *edit)
            if read(write(side)) == read(draft.render().decode()):
                return "right"
    return "wrong"


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--trials", type=int, default=3000, help="for each format")
    arguments.add_argument("--first-seed", type=int, default=0)
    arguments.add_argument("--jobs", type=int, default=2)
    options = arguments.parse_args()
    for name in FORMATS:
        cases = [(name, options.first_seed + seed) for seed in range(options.trials)]
        outcomes = Counter(outcome for _, outcome in corpus.each(trial, cases, options.jobs))
        print(name, *(f"{outcomes[kind]} {kind}" for kind in ("right", "wrong", "asked")), sep="\t")


if __name__ == "__main__":
    main()
