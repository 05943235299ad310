"""Reading what the executor wrote. Prose is skipped, and whatever could mean two things is refused."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from merge_system.ai.model.client import Reply
from merge_system.scan.runner import ID_LENGTH
from merge_system.text.display import one_line

MAX_SENTENCE = 500

_THOUGHT = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)
_FENCE = re.compile(r"(`{3,}+)([^`]*+)")
# Models like to set a label as a heading, a list item or in bold.
_DECORATION = " \t#*->`"
_CONFLICT = re.compile(r"conflict #?(\d{1,4})\b(.*)", re.IGNORECASE)
_EDIT = re.compile(r"(?:EDIT\b|[Ee]dit(?=:? \S*[./]\w\S*$))[:*` ]*(.+?)[:*`]*")
_EXPLAIN = re.compile(rf"explain\W+([0-9a-f]{{{ID_LENGTH}}})\b[\]:*`\- ]*(.*\w.*)", re.IGNORECASE)
_REASON = re.compile(r"reason\**:[* ]*(.+)", re.IGNORECASE)
_WORD = re.compile(r"(?:answer\W+)?(keep|delete|fork|upstream)\**(?: ?[:.,\u2013\u2014-](.*))?", re.IGNORECASE)


class Malformed(Exception):
    pass


class Unsure(Exception):
    pass


class Block(NamedTuple):
    text: str


class Side(NamedTuple):
    """Stands for that side's text in a conflict."""

    name: str


class Edit(NamedTuple):
    path: str
    old: str
    new: str

    @property
    def replacement(self) -> tuple[str, str]:
        """A block always ends its last line, though the model may mean part of a line, or the file may lack an end."""
        if not self.new:
            return self.old, ""
        return self.old.removesuffix("\n"), self.new.removesuffix("\n")


class Resolution(Struct):
    """`conflicts` is by number, from 1. `answer` is for a file that is taken whole. `explained` is by finding id."""

    conflicts: dict[int, Block | Side] = {}
    edits: list[Edit] = []
    answer: str = ""
    explained: dict[str, str] = {}
    reason: str = ""

    def revised(self, later: "Resolution") -> "Resolution":
        """What a later reply leaves out stays, so it may consist of explanations alone."""
        edits = later.edits if later.edits or later.conflicts else self.edits
        conflicts, explained = self.conflicts | later.conflicts, self.explained | later.explained
        return Resolution(conflicts, edits, later.answer or self.answer, explained, later.reason or self.reason)

    def as_reply(self) -> str:
        """One reply that reads as this."""
        parts = [self.answer.upper()]
        for number, given in sorted(self.conflicts.items()):
            text = f": {given.name.upper()}" if isinstance(given, Side) else f"\n{fenced(given.text)}"
            parts.append(f"CONFLICT {number}{text}")
        parts += [f"EDIT {edit.path}\n{fenced(edit.old)}\n{fenced(edit.new)}" for edit in self.edits]
        parts += [f"EXPLAIN {name}: {reason}" for name, reason in self.explained.items()]
        if self.reason:
            parts.append(f"REASON: {self.reason}")
        return "\n".join(filter(None, parts))


def fenced(text: str) -> str:
    """Behind a fence that nothing in the text can close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    body = text.removesuffix("\n") + "\n" if text else ""
    return f"{fence}\n{body}{fence}"


def reply_text(reply: Reply) -> str:
    if reply.fault:
        raise Malformed(reply.fault)
    return _THOUGHT.sub("", reply.text).replace("\r\n", "\n").strip()


def pieces(text: str) -> Iterator[Block | str]:
    """The fenced blocks, and the lines between them."""
    opening = ""
    lines: list[str] = []
    for line in text.split("\n"):
        fence = _FENCE.fullmatch(line.rstrip())
        if not opening and fence:
            opening, lines = fence[1], []
        elif not opening:
            if said := line.lstrip(_DECORATION).rstrip(" \t*"):
                yield said
        elif not fence or len(fence[1]) < len(opening):
            lines.append(line + "\n")
        elif fence[2]:
            raise Malformed("a fenced block opens inside another; put a longer fence around such text")
        else:
            opening = ""
            yield Block("".join(lines))
    if opening:
        raise Malformed("a fenced code block is not closed")


def read_resolution(reply: Reply, conflicts: int = 0, options: Sequence[str] = ()) -> Resolution:
    """For a file with that many `conflicts`, or one that takes one of `options`. A repair has neither."""
    text = reply_text(reply)
    found = list(pieces(text))
    reader = _Reader(conflicts)
    for piece in found:
        if isinstance(piece, Block):
            reader.take_block(piece)
        else:
            reader.take_line(piece)
    resolution = reader.finished()
    if resolution.conflicts or resolution.edits:
        return resolution
    prose = [piece for piece in found if isinstance(piece, str)]
    if any(line.upper().startswith("UNSURE") for line in prose):
        raise Unsure
    if options:
        resolution.answer, said = _one_word(prose, options)
        resolution.reason = resolution.reason or said
    elif conflicts == 1 and (side := _one_word(prose, ("fork", "upstream"))[0]):
        resolution.conflicts[1] = Side(side)
    return resolution


def _one_word(prose: Sequence[str], options: Sequence[str]) -> tuple[str, str]:
    """The option that a line begins with, and the rest of that line, or else the next. Empty unless there is one."""
    named = {}
    for line, following in zip(prose, [*prose[1:], ""], strict=False):
        if (word := _WORD.fullmatch(line)) and word[1].lower() in options:
            named[word[1].lower()] = _sentence((word[2] or "").strip("* ") or following)
    return named.popitem() if len(named) == 1 else ("", "")


def _sentence(text: str) -> str:
    return one_line(text.strip()[:MAX_SENTENCE])


class _Reader:
    """A label holds for the blocks after it, up to the next label."""

    def __init__(self, conflicts: int) -> None:
        self._count = conflicts
        self._resolution = Resolution()
        self._number: int | None = None
        self._path: str | None = None
        self._old: Block | None = None
        self._unlabelled: list[Block] = []

    def take_line(self, line: str) -> None:
        if found := _EXPLAIN.fullmatch(line):
            # A small model may copy the line from the prompt, which has this word in place of a reason.
            if found[2].lower() != "reason":
                self._resolution.explained[found[1].lower()] = _sentence(found[2])
        elif found := _REASON.fullmatch(line):
            self._resolution.reason = _sentence(found[1])
        elif found := _EDIT.fullmatch(line):
            self._require_whole_edit()
            self._number, self._path = None, found[1]
        elif self._count and (found := _CONFLICT.fullmatch(line)):
            self._require_whole_edit()
            self._number, self._path = int(found[1]), None
            word = found[2].strip(" :.*`").lower()
            if word == "unsure":
                raise Unsure
            if word in ("fork", "upstream"):
                self._settle(self._number, Side(word))

    def take_block(self, block: Block) -> None:
        if self._number is not None:
            self._settle(self._number, block)
        elif self._path is None:
            self._unlabelled.append(block)
        elif self._old is None:
            self._old = block
        else:
            self._resolution.edits.append(Edit(self._path, self._old.text, block.text))
            self._old = None

    def finished(self) -> Resolution:
        self._require_whole_edit()
        if not self._unlabelled:
            return self._resolution
        if not self._count:
            raise Malformed("a fenced code block has no line `EDIT path` before it")
        if self._resolution.conflicts or len(self._unlabelled) != self._count:
            raise Malformed(one_block_each(self._count))
        self._resolution.conflicts.update(enumerate(self._unlabelled, 1))
        return self._resolution

    def _settle(self, number: int, given: Block | Side) -> None:
        if not 1 <= number <= self._count or number in self._resolution.conflicts:
            raise Malformed(one_block_each(self._count))
        self._resolution.conflicts[number] = given

    def _require_whole_edit(self) -> None:
        if self._old is not None:
            raise Malformed("an EDIT takes two fenced code blocks: the old lines, and the new lines")


def one_block_each(conflicts: int) -> str:
    if conflicts == 1:
        return "the reply must have exactly one fenced code block"
    return f"the reply must have exactly one fenced code block after each of `CONFLICT 1` to `CONFLICT {conflicts}`"
