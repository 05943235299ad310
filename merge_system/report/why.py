"""The story of one line, for a terminal."""

from collections.abc import Iterator

from click import style

from merge_system.history.why.facts import Decision, Made, Story, SyncEffect
from merge_system.report.actors import describe_actor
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
    place = style(one_line(f"{story.path}:{story.line}"), bold=True)
    heading = f"{place}  {one_line(_cut(story.text.strip()))}"
    rows = (f"  {style(f'{label:<9}', dim=True)}{one_line(text)}" for label, text in _rows(story))
    return "\n".join((heading, *rows))


def _rows(story: Story) -> Iterator[tuple[str, str]]:
    if story.written is None:
        yield "Written", "in the working file, and not committed yet"
    else:
        moved = f" (as {story.written_path})" if story.written_path != story.path else ""
        yield "Written", f"{_SIDES[story.side]}{moved}, {_commit(story.written)}"
    if story.arrived and story.arrived != story.settled:
        yield from _sync_rows("Arrived", story.arrived, story)
    if story.settled:
        yield from _sync_rows("Arrived" if story.arrived == story.settled else "At stake", story.settled, story)
    elif story.side in ("fork", "base"):
        yield "Syncs", "none was found in which it was at stake"
    if undoing := story.restored:
        what = f"{'a partial undo' if undoing.partial else 'the undo'} of {undoing.merge[:10]}"
        yield "Restored", f"by {what}, {_commit(undoing.by, subject=False)}" + _because(undoing.reason)
    if story.holds:
        yield "Now", "it still holds: the line and its neighbours are unchanged"
    yield from (("Drifted", drift.message) for drift in story.drift)
    yield from (("Note", note) for note in story.notes)


def _sync_rows(label: str, sync: SyncEffect, story: Story) -> Iterator[tuple[str, str]]:
    kind = "squashed sync" if sync.squash else "sync"
    if sync.run:
        kind += f" (run {sync.run})"
    if sync.merge == story.written:
        yield label, f"in that {kind}"
    else:
        yield label, f"in a {kind}, {_commit(sync.merge)}"
    if sync.landed:
        yield "", f"which reached this branch {_commit(sync.landed)}"
    yield "Settled", _how_settled(sync)
    yield from (("", _decision(decision)) for decision in sync.decisions)
    if sync.taken:
        yield from (("In file", f"{_decision(item)}; it may concern other lines") for item in sync.in_file[:3])


def _how_settled(sync: SyncEffect) -> str:
    taken = _TAKEN[sync.taken] if sync.taken else ""
    by_git = {
        "clean": "git merged this place cleanly",
        "conflict": f"this place conflicted, and {taken}",
        "overridden": f"git would not have left this line here, but {taken}",
        "unknown": "the merge cannot be replayed in this clone",
    }
    if sync.taken and not sync.decisions:
        return f"{by_git[sync.git]}; no recorded decision is tied to it"
    return by_git[sync.git]


def _decision(item: Decision) -> str:
    who = _who(item)
    rule = f"one of the rules that settled the file ({item.name})" if item.shared else f"rule {item.name}"
    by_kind = {
        "resolve": f"by {rule}",
        "answer": f"{who} answered `{item.choice}`",
        "propose": f"{who} proposed it",
        "edit": f"{who} edited it by hand",
        "fix": "by `merge fix`",
        "waive": f"{who} waived a veto of {item.choice or 'a scanner'}",
    }
    return f"{by_kind[item.kind]}{_because(item.reason)} [{item.source}]"


def _who(item: Decision) -> str:
    if not item.name:
        return describe_actor(item.actor)
    if item.actor == "person":
        return item.name
    return f"{describe_actor(item.actor)} ({item.name})"


def _commit(made: Made, *, subject: bool = True) -> str:
    text = f"on {made.date} by {made.author}: {made.commit[:10]}"
    return f"{text} {_cut(made.subject, 72)}" if subject else text


def _because(reason: str) -> str:
    return f": {_cut(reason, 2 * _WIDTH)}" if reason else ""


def _cut(text: str, width: int = _WIDTH) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"
