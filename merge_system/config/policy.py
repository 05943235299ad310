"""The config's `policy` section. `docs/policy.md` explains it."""

import re
from typing import Literal

from msgspec import Struct
from msgspec.structs import force_setattr

from merge_system.git.objects import MAX_BLOB_BYTES
from merge_system.text.patterns import check_expressions, matcher

Level = Literal["L1", "L2", "L3"]
ChangeKind = Literal["add", "modify", "delete", "rename", "mode", "binary", "symlink", "submodule"]

_UNITS = {"": 1, "k": 1000, "m": 1000**2, "ki": 2**10, "mi": 2**20}
# Each is a valid pattern that matches nothing, so the rule would pass every merge.
_MISTAKES = {
    r"^!?\s*$": "is empty. Put a pattern that starts with ! in quotes",
    r"^#": "is a comment. Write \\# for a name that starts with #",
    r"\n|,\s|\*,|/,|\*\s+\S+/": "looks like several patterns. Write a list: [one, another]",
    r"\{.*,.*\}": "has braces, which .gitignore patterns lack. List each choice",
    r"\w\\[\w*]": "has a backslash. Write / between folders",
    r"^!?\^|\$$": "looks like a regular expression. Write it as in .gitignore",
    r"(?:^!?|/)\.\./": "must start from the top of the repository, without ..",
}


def _cleaned(patterns: tuple[str, ...]) -> tuple[str, ...]:
    patterns = tuple(re.sub(r"^(!?)\./", r"\1/", pattern.strip()) for pattern in patterns)
    for pattern in patterns:
        for symptom, explanation in _MISTAKES.items():
            if re.search(symptom, pattern):
                raise ValueError(f"the pattern '{pattern}' {explanation}.")
    if patterns and all(pattern.startswith("!") for pattern in patterns):
        raise ValueError(f"'{patterns[0]}' takes paths out, so another pattern, such as '*', must come before it.")
    matcher(patterns)
    return patterns


def _clean(section: Struct, *fields: str) -> None:
    for field in fields:
        force_setattr(section, field, _cleaned(getattr(section, field)))


class Trust(Struct, frozen=True):
    match: str
    level: Level

    def __post_init__(self) -> None:
        force_setattr(self, "match", _cleaned((self.match,))[0])


class DeniedChange(Struct, frozen=True):
    kinds: tuple[ChangeKind, ...]
    paths: tuple[str, ...] = ("*",)
    reason: str = ""

    def __post_init__(self) -> None:
        _clean(self, "paths")
        if not (self.kinds and self.paths):
            raise ValueError("kinds and paths must not be empty. Leave out paths for every file.")


class DeniedContent(Struct, frozen=True):
    pattern: str
    paths: tuple[str, ...] = ("*",)
    reason: str = ""

    def __post_init__(self) -> None:
        _clean(self, "paths")
        if not self.paths:
            raise ValueError("paths must not be empty. Leave it out for every file.")
        if "\b" in self.pattern or "\n" in self.pattern:
            raise ValueError("a pattern matches within one line. Use single quotes, in which \\b stays as written.")
        check_expressions((self.pattern,), on_bytes=False)


class Limits(Struct, frozen=True):
    files: int | None = None
    lines: int | None = None
    file_bytes: str = ""

    def __post_init__(self) -> None:
        if min(self.files or 0, self.lines or 0) < 0:
            raise ValueError("a limit must not be negative.")
        if (self.largest_file or 0) > MAX_BLOB_BYTES:
            raise ValueError(f"file_bytes can be {MAX_BLOB_BYTES // 2**20} MiB at most; larger files are never read.")

    @property
    def largest_file(self) -> int | None:
        if not self.file_bytes:
            return None
        size = re.fullmatch(r"(\d+(?:\.\d+)?) *((?:[km]i?)?)b?", self.file_bytes.strip().lower().replace("_", ""))
        if size is None:
            raise ValueError(f"file_bytes takes a size such as 500000, 500 kB or 2 MiB, not '{self.file_bytes}'.")
        return int(float(size[1]) * _UNITS[size[2]])


class Policy(Struct, frozen=True):
    deny_paths: tuple[str, ...] = ()
    allow_paths: tuple[str, ...] = ()
    immutable_paths: tuple[str, ...] = ()
    deny_changes: tuple[DeniedChange, ...] = ()
    limits: Limits = Limits()
    deny_content: tuple[DeniedContent, ...] = ()
    secrets: Literal["pasted", "all", "off"] = "pasted"
    secrets_ignore: tuple[str, ...] = ()
    public_api: tuple[str, ...] = ()
    extra_edits: Literal["allow", "warn", "veto"] = "allow"
    trust: tuple[Trust, ...] = ()

    def __post_init__(self) -> None:
        _clean(self, "deny_paths", "allow_paths", "immutable_paths", "secrets_ignore", "public_api")

    def trust_rule(self, path: str) -> Trust | None:
        """The last match wins."""
        return next((rule for rule in reversed(self.trust) if matcher((rule.match,))(path)), None)
