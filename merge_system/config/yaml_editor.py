"""Changing single values of a YAML document, while every other character stays.

ruamel.yaml finds the values and writes the new ones. Its dump of a whole document is not used: that gives all lists
one indentation, joins lines in brackets, and drops the comment above a section along with the item before it.
"""

import re
from collections.abc import Sequence

from merge_system.config.yaml_outline import Node, outline
from merge_system.config.yaml_writing import Indents, block_lines, inline, quoted_like, reads_as

Place = tuple[str | int, ...]

_DASH = re.compile(r"^ *-(?=\s)", re.MULTILINE)


class YamlEditor:
    """A `Place` has the keys and list positions that lead to a value. One value counts as a list of one."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._indents = self._usual_indents()

    def set(self, place: Place, value: object) -> None:
        """Sections that are missing on the way are added."""
        chain = self._reach(place)
        found = len(chain) - 1
        if found == len(place):
            self._replace(chain, value)
            return
        for key in reversed(place[found:]):
            value = {key: value}
        if chain[-1].kind == "mapping":
            self._add(chain[-1], value)
        else:
            self._replace(chain, value)

    def append(self, place: Place, item: object) -> None:
        chain = self._reach(place, keeps_children=True)
        node = chain[-1]
        if len(chain) <= len(place) or node.is_null or (node.kind == "scalar" and not node.text):
            self.set(place, [item])
        elif node.kind == "list":
            self._add(node, item)
        else:
            self._make_list(node)
            self.append(place, item)

    def remove(self, place: Place) -> None:
        """Comments on the entry's own lines go with it."""
        parent, node = self._entry(place)
        start = self._entry_start(parent, node)
        if parent.has_brackets:
            self._remove_from_brackets(start, node.end)
        elif self._starts_line(start):
            self._splice(self._line_start(start), self._next_line(node.end), "")
        else:
            # The first key of a list item shares its line with the dash, and the next key takes its place.
            rest = self.text[self._next_line(node.end) :].lstrip(" ")
            self._splice(start, len(self.text) - len(rest), "")

    def comment_out(self, place: Place) -> None:
        parent, node = self._entry(place)
        start = self._entry_start(parent, node)
        if parent.has_brackets:
            above = self._line_start(parent.start)
            comment = f"# {inline(node.value())}{self._newline}"
            self._remove_from_brackets(start, node.end)
            self._splice(above, above, comment)
            return
        margin = re.compile(rf"^ {{0,{self._column(start)}}}", re.MULTILINE)
        first = self._line_start(start)
        self._splice(first, node.end, margin.sub(r"\g<0># ", self.text[first : node.end]))

    def _entry(self, place: Place) -> tuple[Node, Node]:
        """The value, and the list or mapping that holds it."""
        chain = list(dict.fromkeys(self._reach(place)))
        return chain[-2], chain[-1]

    def _reach(self, place: Place, *, keeps_children: bool = False) -> list[Node]:
        """The nodes from the top down to `place`, as far as they exist.

        An alias that would share in a change there is first written out, so that only this place changes.
        """
        while True:
            root = outline(self.text)
            chain = _follow(root, place)
            changing = set(chain)
            if len(chain) > len(place) and not keeps_children:
                changing.update(chain[-1].walk())
            for node in root.walk():
                if node.target and (node in chain or node.target in changing):
                    self._splice(node.start, node.end, inline(node.value()))
                    break
            else:
                return chain

    def _replace(self, chain: list[Node], value: object) -> None:
        node = chain[-1]
        in_brackets = any(outer.has_brackets for outer in chain[:-1])
        if isinstance(value, list | dict) and node.kind == "scalar" and not in_brackets:
            self._put_below(node, value)
            return
        if not isinstance(value, str) or node.is_null:
            written = inline(value)
        elif node.style in ("|", ">"):
            written = self._text_block(node, value)
        else:
            written = quoted_like(value, node.style, in_brackets=in_brackets)
        if node.start == node.end:
            written = f" {written}"
        self._splice(node.start, node.end, written)

    def _text_block(self, old: Node, text: str) -> str:
        """`text` as lines below a `|`, with the comment and the margin of the block that it replaces."""
        head = re.match(r"\S+([^\r\n]*)\s*\n( +)", self.text[old.start : old.end])
        if not head:
            return inline(text)
        comment, margin = head.groups()
        lines = [("|" if text.endswith("\n") else "|-") + comment]
        for line in text.removesuffix("\n").split("\n"):
            lines.append(margin + line if line else "")
        written = self._newline.join(lines)
        return written if reads_as(f"- {written}\n", [text]) else inline(text)

    def _put_below(self, empty: Node, value: object) -> None:
        """Fills a key that has no value, or the empty document."""
        lines = block_lines(value, self._indents)
        if not empty.key:
            self._splice(empty.start, empty.end, "")
            self._insert_lines(
                self._line_start(empty.start) if self._starts_line(empty.start) else len(self.text), lines
            )
            return
        column = self._column(empty.key.start)
        step = self._indents.dash if isinstance(value, list) else self._indents.keys
        start = len(self.text[: empty.start].rstrip(" "))
        self._splice(start, empty.end, "")
        self._insert_lines(self._after_comments(start, column + 1), lines, column + step)

    def _add(self, parent: Node, entry: object) -> None:
        """`entry` is a list's item, or a mapping's one key with its value."""
        if parent.has_brackets:
            written = inline(entry)
            self._add_in_brackets(parent, written[1:-1] if parent.kind == "mapping" else written)
            return
        last = parent.children[-1]
        column = self._column(self._entry_start(parent, last))
        if parent.kind == "mapping":
            lines = block_lines(entry, self._indents)
        elif last.has_brackets:
            lines = [f"- {inline(entry)}"]
        else:
            lines = block_lines([entry], self._indents)
        self._insert_lines(self._after_comments(last.end, max(column, 1)), lines, column)

    def _add_in_brackets(self, parent: Node, written: str) -> None:
        closing = parent.end - 1
        if not parent.children:
            self._splice(closing, closing, written)
            return
        last = parent.children[-1]
        start = self._entry_start(parent, last)
        if not (self._starts_line(start) and self._starts_line(closing)):
            self._splice(last.end, last.end, f", {written}")
            return
        # Each entry has its own line.
        has_comma = re.match(r"(?:\s|#.*\n)*,", self.text[last.end : closing])
        self._insert_lines(self._line_start(closing), [f"{written},"], self._column(start))
        if not has_comma:
            self._splice(last.end, last.end, ",")

    def _remove_from_brackets(self, start: int, end: int) -> None:
        rest = self.text[end:]
        if self._starts_line(start) and re.match(r" *(?:, *(?:#.*)?\r?\n|(?:#.*)?\r?\n\s*[\]}])", rest):
            self._splice(self._line_start(start), self._next_line(end), "")
        elif comma := re.match(r"\s*,(?: +(?![ #]))?", rest):
            self._splice(start, end + comma.end(), "")
        else:
            self._splice(len(re.sub(r", *\Z", "", self.text[:start])), end, "")

    def _make_list(self, node: Node) -> None:
        if not node.is_block:
            self._splice(node.start, node.end, inline([node.value()]))
            return
        start = self._entry_start(node, node.children[0])
        self._splice(start, node.end, "- " + self.text[start : node.end].replace("\n", "\n  "))

    def _usual_indents(self) -> Indents:
        """As in the first section and the first list."""
        found: dict[str, int] = {}
        for node in outline(self.text).walk():
            if not (node.key and node.is_block):
                continue
            first = node.children[0]
            start = self._entry_start(node, first)
            step = self._column(start) - self._column(node.key.start)
            found.setdefault("keys" if node.kind == "mapping" else "dash", step)
            if node.kind == "list" and not self._starts_line(first.start):
                found.setdefault("item", first.start - start)
        return Indents(**found)

    def _entry_start(self, parent: Node, node: Node) -> int:
        """Where its key, its dash or its anchor is."""
        if node.key:
            return node.key.start
        if parent.has_brackets:
            return len(re.sub(r"&\w\S* +\Z", "", self.text[: node.start]))
        return list(_DASH.finditer(self.text, 0, node.start))[-1].end() - 1

    def _after_comments(self, index: int, column: int) -> int:
        """The start of the next line, past comments that are indented to `column`, such as entries that are off."""
        index = self._next_line(index)
        while re.match(rf" {{{column},}}#", self.text[index:]):
            index = self._next_line(index)
        return index

    def _insert_lines(self, index: int, lines: Sequence[str], column: int = 0) -> None:
        written = "".join(" " * column + line + self._newline for line in lines)
        if index != self._line_start(index):
            written = self._newline + written  # the last line has no end
        self._splice(index, index, written)

    def _splice(self, start: int, end: int, written: str) -> None:
        self.text = self.text[:start] + written + self.text[end:]

    def _line_start(self, index: int) -> int:
        return self.text.rfind("\n", 0, index) + 1

    def _next_line(self, index: int) -> int:
        end = self.text.find("\n", index)
        return len(self.text) if end < 0 else end + 1

    def _column(self, index: int) -> int:
        return index - self._line_start(index)

    def _starts_line(self, index: int) -> bool:
        return not self.text[self._line_start(index) : index].strip()


def _follow(root: Node, place: Place) -> list[Node]:
    chain = [root]
    for step in place:
        node = chain[-1]
        if isinstance(step, int):
            chain.append(node.children[step] if node.kind == "list" else node)
        elif named := [child for child in node.children if child.name == step]:
            chain.append(named[0])
        else:
            break
    return chain
