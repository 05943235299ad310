"""Saying in a few words what became of some changes."""

from collections.abc import Sequence

from merge_system.analysis.changes import Change
from merge_system.plan.sides import SIDE_NAMES, other
from merge_system.scan.account.lines import Line
from merge_system.text.display import count
from merge_system.text.regexes import lazy_regex
from merge_system.text.secrets import excerpt

_WIDTH = 56
# More words, taken out of their line, read as a jumble.
_MAX_WORDS = 2
_ROUTE = lazy_regex(
    rb"""\.(?:get|post|put|patch|delete|route|use|add_resource|add_url_rule|Handle\w*)\([^\n]{0,200}?["'](/[^"'\n]*)["']"""
)
_FATES = {
    ("lost", ""): "is lost",
    ("lost", "lower"): "has a lower version in its place",
    ("lost", "disabled"): "is there, but can never run",
    ("lost", "overwritten"): "is there, but the next line overwrites it",
    ("lost", "order"): "is back in the place from which it was moved",
    ("lost", "owner"): "is back in the place from which it was moved",
    ("lost", "left behind"): "is lost, though the fork has that code in another file",
    ("damaged", "operator"): "has another operator, or other brackets",
    ("damaged", "sign"): "has lost an operator",
    ("damaged", "order"): "is in another order",
    ("damaged", "owner"): "now stands in another block",
    ("new", ""): "comes from neither side",
    ("new", "repeated"): "is there twice, and the second comes from neither side",
    ("reworded", "order"): "is in another order",
    ("reworded", "owner"): "now stands in another block",
    ("reworded", ""): "is there only in another form",
}


def describe(changes: Sequence[Change], lines: Sequence[Line]) -> str:
    """Names the first change, whose `lines` these are, and counts the others."""
    change = changes[0]
    more = f", with {count(len(changes) - 1, 'more change')}" if len(changes) > 1 else ""
    return _sentence(change, _unit(change, lines)) + more


def _unit(change: Change, lines: Sequence[Line]) -> str:
    first = lines[0].text if lines else b" ".join(change.tokens[:12]).replace(b"\0", b"")
    is_whole = not change.standing or change.kind == "deletion"
    if route := _ROUTE.search(first[:300]):
        unit = f"route {excerpt(route[1], width=_WIDTH)}"
    elif change.is_definition and change.name and is_whole and change.kind != "update":
        unit = f"{change.noun or 'definition'} {excerpt(change.name, width=_WIDTH)}"
    else:
        noun = change.noun if change.noun in ("import", "decorator", "key") else ""
        unit = f"{noun} {excerpt(first, width=_WIDTH)}".lstrip()
    if not change.owners:
        return unit
    return f"{unit} in {excerpt(b'.'.join(dict.fromkeys(change.owners[-2:])), width=_WIDTH)}"


def _sentence(change: Change, unit: str) -> str:
    if change.status == "new":
        return f"{unit} {_fate(change)}"
    if change.side is None:
        fate = "is left out" if change.status == "lost" and not (change.detail or change.standing) else _fate(change)
        return f"{unit}, which both sides have, {fate}"
    who, rival = SIDE_NAMES[change.side], SIDE_NAMES[other(change.side)]
    if change.detail == "revived":
        return f"{unit} undoes what an earlier, squashed sync brought"
    if change.kind != "deletion":
        if change.status == "overruled":
            return f"{who}'s {unit} gave way to {rival}'s {'version' if change.standing else 'removal of that code'}"
        return f"{who}'s {unit} {_fate(change)}"
    if change.detail == "moved":
        return f"{who} removed {unit}, and it is back because {rival} moved it"
    if change.detail == "carried":
        return f"{who} removed {unit}, and it is back in {change.other_path}, where {rival} moved that code"
    if change.detail == "elsewhere":
        return f"{who} removed {unit}, and {rival} has it in another place"
    if change.status == "overruled":
        return f"{who} removed {unit}, and it is back as {rival} edited it"
    return f"{who} removed {unit}, and it is back"


def _fate(change: Change) -> str:
    fate = _FATES.get((change.status, change.detail)) or _FATES[change.status, ""]
    if change.status == "damaged" or not change.standing or change.detail not in ("", "removal", "replaced"):
        return fate
    if len(change.words) > _MAX_WORDS or len(change.novel) > _MAX_WORDS:
        return "is partly lost" if change.status == "lost" else fate
    if change.words and change.novel:
        return f"has {_some(change.novel)} in place of {_some(change.words)}"
    if change.words:
        return fate if change.words == change.tokens else f"has lost {_some(change.words)}"
    if change.novel:
        return f"has {_some(change.novel)} back" if change.status == "lost" else f"has gained {_some(change.novel)}"
    return fate


def _some(words: Sequence[bytes]) -> str:
    return excerpt(b" ".join(dict.fromkeys(words)).replace(b"\0", b""), width=30)
