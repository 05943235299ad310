"""Where each value of a YAML document stands in its text, and how it is written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from ruamel.yaml import YAML, events

_NULL_WORDS = ("", "~", "null", "Null", "NULL")
_ANCHOR_AND_TAG = re.compile(r"(?:[&!]\S*\s+)*")


@dataclass(eq=False)
class Node:
    """`start` is after a scalar's anchor. A mapping's `children` are its values, and each has its `key`."""

    kind: Literal["scalar", "alias", "list", "mapping"]
    start: int
    end: int
    text: str = ""
    style: str | None = None
    has_brackets: bool = False
    key: "Node | None" = None
    children: list["Node"] = field(default_factory=list)
    target: "Node | None" = None

    @property
    def is_null(self) -> bool:
        return self.kind == "scalar" and not self.style and self.text in _NULL_WORDS

    @property
    def is_block(self) -> bool:
        return self.kind in ("list", "mapping") and not self.has_brackets

    @property
    def name(self) -> str:
        """Its key, as the config's reader takes it."""
        return self.key.text.strip().lower().replace("-", "_") if self.key else ""

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def value(self) -> object:
        if self.target:
            return self.target.value()
        if self.kind == "list":
            return [child.value() for child in self.children]
        if self.kind == "mapping":
            return {child.name: child.value() for child in self.children}
        return None if self.is_null else self.text


def outline(text: str) -> Node:
    """Raises ruamel.yaml's YAMLError. A text that has only comments gives an empty value at its end."""
    # libyaml, which reads the config, takes a tab for a space between values. ruamel.yaml refuses it.
    text = re.sub(r"(?<=[:,\-\]}\"'])[ \t]+|(?<![ \t])[ \t]+(?=[#\r\n])", _as_spaces, text)
    reader = _Reader(text, YAML().parse(text))
    return reader.document()


def _as_spaces(gap: re.Match[str]) -> str:
    return " " * len(gap[0])


class _Reader:
    def __init__(self, text: str, stream: Iterator[Any]) -> None:
        self._text = text
        self._events = stream
        self._anchors: dict[str, Node] = {}

    def document(self) -> Node:
        for event in self._events:
            if isinstance(event, events.NodeEvent):
                return self._node(event)
        return Node("scalar", len(self._text), len(self._text))

    def _node(self, event: Any) -> Node:
        start, end = event.start_mark.index, event.end_mark.index
        if isinstance(event, events.AliasEvent):
            target = self._anchors[event.anchor]
            return Node("alias", start, end, target.text, target=target)
        if isinstance(event, events.ScalarEvent):
            node = self._scalar(event)
        else:
            kind: Literal["list", "mapping"] = "list" if isinstance(event, events.SequenceStartEvent) else "mapping"
            node = Node(kind, start, end, has_brackets=bool(event.flow_style))
            self._read_children(node)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _scalar(self, event: Any) -> Node:
        start = event.start_mark.index
        # A block of text ends with the blank lines after it.
        written = self._text[start : event.end_mark.index].rstrip(" \r\n")
        bare = _ANCHOR_AND_TAG.sub("", written, count=1)
        end = start + len(written)
        return Node("scalar", end - len(bare), end, event.value, event.style)

    def _read_children(self, parent: Node) -> None:
        for event in self._events:
            if isinstance(event, events.CollectionEndEvent):
                # Without brackets, the event stands at the next value, after any comments.
                parent.end = event.end_mark.index if parent.has_brackets else parent.children[-1].end
                return
            node = self._node(event)
            parent.children.append(self._value_of(node) if parent.kind == "mapping" else node)

    def _value_of(self, key: Node) -> Node:
        value = self._node(next(self._events))
        value.key = key
        if value.start == value.end:
            value.start = value.end = self._text.find(":", key.end) + 1
        return value
