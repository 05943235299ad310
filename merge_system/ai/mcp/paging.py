"""Keeping every result small, whatever the size of the merge."""

import hashlib
import json
from collections.abc import Callable, Sequence
from typing import TypeVar

from merge_system.errors import MergeError

Data = dict[str, object]
Item = TypeVar("Item")

PAGE_CHARACTERS = 16_000
_PAGE_ITEMS = 50


def compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def present(**fields: object) -> Data:
    """Without the empty fields, which would only cost the agent tokens."""
    return {name: value for name, value in fields.items() if value}


def cut(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[:width]}… [{len(text) - width} characters cut]"


def page(
    items: Sequence[Item], show: Callable[[Item], Data], cursor: str, identity: object, room: int = PAGE_CHARACTERS
) -> Data:
    """A cursor is tied to the list's `identity`, because an offset into a list that has shrunk would skip items."""
    stamp = hashlib.sha256(ascii(identity).encode()).hexdigest()[:8]
    offset, _, given = (cursor or f"0.{stamp}").partition(".")
    if given != stamp or not offset.isdecimal():
        raise MergeError("that cursor is not for this list as it is now. Ask again without one.")
    start = int(offset)
    shown: list[Data] = []
    for item in map(show, items[start : start + _PAGE_ITEMS]):
        room -= len(compact(item))
        if shown and room < 0:
            break
        shown.append(item)
    end = start + len(shown)
    listed: Data = {"total": len(items), "items": shown}
    if end < len(items):
        listed["cursor"] = f"{end}.{stamp}"
    return listed
