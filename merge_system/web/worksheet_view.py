"""What the page's result pane is given: the text, and the places in it."""

from collections.abc import Sequence

from msgspec.structs import replace

from merge_system.apply.unsaved import Unsaved
from merge_system.decide.conflict_answers import PICKS, text_of
from merge_system.decide.decisions import Decisions, Plan, file_state
from merge_system.decide.worksheet import CONFLICTS, Worksheet, gives_picks, usual_show, worksheet
from merge_system.decide.worksheet_answer import can_pick
from merge_system.git.objects import Blobs
from merge_system.text.draft import Region, pick
from merge_system.text.editing import editable
from merge_system.web.views import Data


def worksheet_view(plan: Plan, decisions: Decisions, blobs: Blobs, sheet: Worksheet) -> Data:
    text = editable(sheet.content)
    on_disk = editable(blobs.content(plan.entry(decisions, sheet.path)))
    seen = file_state(plan, decisions, sheet.path)
    names = _pick_names(plan, blobs, sheet)
    return {
        "start": Unsaved(sheet.path, sheet.show, seen, on_disk, text, sheet.spans(text, sheet.picks)),
        "places": [_place(region, names, sheet.show) for region in sheet.draft.regions],
        "canPick": can_pick(plan, sheet),
    }


def _pick_names(plan: Plan, blobs: Blobs, sheet: Worksheet) -> list[str]:
    names = list(PICKS)
    # With one conflict the pick is the answer, and the answer `proposal` may be a model's text and not this guess.
    is_the_answer = sheet.show == CONFLICTS and len(sheet.draft.regions) == 1
    if is_the_answer and not gives_picks(plan, blobs, sheet.path, sheet.draft, "proposal"):
        names.remove("proposal")
    return names


def _place(region: Region, names: Sequence[str], show: str) -> Data:
    picks = {}
    for name in names:
        if (text := text_of(region, name)) is not None:
            picks[name] = editable(text)
    return {
        "base": editable(region.base),
        "picks": picks,
        "marked": editable(region.marked()) if show == CONFLICTS else None,
        "isConflict": show == CONFLICTS or isinstance(pick(region.base, region.fork, region.upstream), Region),
    }


def with_spans(plan: Plan, decisions: Decisions, blobs: Blobs, unsaved: Unsaved, *, anew: bool = False) -> Unsaved:
    """`unsaved`, with its places found if it lacks them, as a text from release 0.1.0 does, or if asked `anew`."""
    show, picks = unsaved.show, [span.pick for span in unsaved.spans or ()]
    if unsaved.spans is None and "," in show:
        # That release put the picks that the text began with in `show`.
        show, picks = CONFLICTS, show.split(",")
    sheet = worksheet(plan, decisions, blobs, unsaved.path, show or usual_show(plan, decisions, blobs, unsaved.path))
    if sheet is None:
        return replace(unsaved, spans=unsaved.spans or [])
    if len(picks) != len(sheet.picks):
        picks = list(sheet.picks)
    elif unsaved.spans is not None and not anew:
        return unsaved
    return replace(unsaved, show=sheet.show, spans=sheet.spans(unsaved.text, picks))
