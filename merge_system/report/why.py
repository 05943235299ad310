"""The story of one line, for a terminal."""

from collections.abc import Iterator

from click import style

from merge_system.history.why.facts import Decision, Made, Story, SyncEffect
from merge_system.report.terminal_layout import ACTORS
from merge_system.text.display import one_line

_WIDTH = 140
_SIDES = {
    "fork": "in the fork",
    "upstream": "upstream",
    "base": "before the fork",
    "merge": "in the merge itself",
    "unknown": "on an unknown side",
}
_TAKEN = {
    "fork": "the fork's side was taken",
    "upstream": "upstream's side was taken",
    "mixed": "the result is neither side's alone",
    "new": "the merge wrote a line that neither side had",
}


def render(story: Story) -> str:
    heading = f"{style(one_line(f'{story.path}:{story.line}'), bold=True)}  {one_line(_cut(story.text.strip()))}"
    rows = (f"  {style(f'{label:<9}', dim=True)}{one_line(text)}" for label, text in _rows(story))
    return "\n".join((heading, *rows))


def _rows(story: Story) -> Iterator[tuple[str, str]]:
    if story.written is None:
        yield "Written", "in the working file, and not committed yet"
    else:
        moved = f" (as {story.written_path})" * (story.written_path != story.path)
        yield "Written", f"{_SIDES[story.side]}{moved}, {_commit(story.written)}"
    if story.arrived and story.arrived != story.settled:
        yield from _passage("Arrived", story.arrived, story)
    if story.settled:
        yield from _passage("Arrived" if story.arrived == story.settled else "At stake", story.settled, story)
    elif story.side in ("fork", "base"):
        yield "Syncs", "none was found in which it was at stake"
    if undoing := story.restored:
        what = f"{'a partial undo' if undoing.partial else 'the undo'} of {undoing.merge[:10]}"
        yield "Restored", f"by {what}, {_commit(undoing.by, subject=False)}" + _because(undoing.reason)
    if story.holds:
        yield "Now", "it still holds: the line and its neighbours are unchanged"
    yield from (("Drifted", drift.message) for drift in story.drift)
    yield from (("Note", note) for note in story.notes)


def _passage(label: str, passage: SyncEffect, story: Story) -> Iterator[tuple[str, str]]:
    kind, run = "squashed sync" if passage.squash else "sync", f" (run {passage.run})" if passage.run else ""
    yield (
        label,
        f"in that {kind}{run}" if passage.merge == story.written else f"in a {kind}{run}, {_commit(passage.merge)}",
    )
    if passage.landed:
        yield "", f"which reached this branch {_commit(passage.landed)}"
    taken = _TAKEN[passage.taken] if passage.taken else ""
    by_git = {
        "clean": "git merged this place cleanly",
        "conflict": f"this place conflicted, and {taken}",
        "overridden": f"git would not have left this line here, but {taken}",
        "unknown": "the merge cannot be replayed in this clone",
    }
    is_unexplained = passage.taken and not passage.decisions
    yield "Settled", by_git[passage.git] + "; no recorded decision is tied to it" * bool(is_unexplained)
    yield from (("", _decision(decision)) for decision in passage.decisions)
    if passage.taken:
        yield from (("In file", f"{_decision(item)}; it may concern other lines") for item in passage.in_file[:3])


def _decision(item: Decision) -> str:
    actor = ACTORS.get(item.actor, item.actor)
    who = item.name if item.actor == "person" and item.name else actor + f" ({item.name})" * bool(item.name)
    said = {
        "resolve": f"by one of the rules that settled the file ({item.name})"
        if item.shared
        else f"by rule {item.name}",
        "answer": f"{who} answered `{item.choice}`",
        "propose": f"{who} proposed it",
        "edit": f"{who} edited it by hand",
        "waive": f"{who} waived a veto of {item.choice or 'a scanner'}",
    }
    return f"{said[item.kind]}{_because(item.reason)} [{item.source}]"


def _commit(made: Made, *, subject: bool = True) -> str:
    return f"on {made.date} by {made.author}: {made.commit[:10]}" + f" {_cut(made.subject, 72)}" * subject


def _because(reason: str) -> str:
    return f": {_cut(reason, 2 * _WIDTH)}" * bool(reason)


def _cut(text: str, width: int = _WIDTH) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"
