"""Repairs as every front end describes them: those on offer, those that were made, and those that were taken back."""

from collections.abc import Iterator
from typing import Literal

from click import style
from msgspec import Struct

from merge_system.decide.decisions import Fix
from merge_system.decide.offers import Bench, Offer
from merge_system.decide.review import Review
from merge_system.git.objects import Blobs, Entry
from merge_system.git.repo import decode
from merge_system.text.display import block, one_line
from merge_system.text.patch import make_patch
from merge_system.text.secrets import mask_secrets

_LABELS = {"certain": "Would fix", "offered": "Would fix, by id only,", "applied": "Fixed", "undone": "Undid"}
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


class FixView(Struct, frozen=True):
    """`certain` and `offered` are not made yet. For one that was `undone`, the patch takes it back."""

    id: str
    description: str
    state: Literal["certain", "offered", "applied", "undone"]
    paths: tuple[str, ...]
    patch: str

    def diff_lines(self) -> list[str]:
        """For showing, so without secrets and control characters."""
        masked = decode(mask_secrets(self.patch.encode(errors="surrogateescape")))
        return block(masked).removesuffix("\n").split("\n")


def offer_view(offer: Offer, patch: bytes) -> FixView:
    state: Literal["certain", "offered"] = "certain" if offer.is_certain else "offered"
    return FixView(offer.id, offer.description, state, tuple(offer.files), decode(patch))


def unchecked_view(review: Review, offer: Offer) -> FixView:
    """For offering a repair that the scanners will try once it is asked for."""
    return offer_view(offer, Bench(review, review.proposed).patch(offer.files))


def fix_view(blobs: Blobs, made: Fix, *, is_undone: bool = False) -> FixView:
    def read(entry: Entry | None) -> bytes | None:
        return blobs.content(entry) if entry else None

    old, new = (made.after, made.before) if is_undone else (made.before, made.after)
    patch = b"".join(make_patch(path, read(old[path]), read(new[path])) for path in old)
    return FixView(made.id, made.description, "undone" if is_undone else "applied", tuple(old), decode(patch))


def render_fix(view: FixView) -> Iterator[str]:
    """For a terminal."""
    yield style(f"{_LABELS[view.state]} {view.id}: {one_line(view.description)}", bold=True)
    for line in view.diff_lines():
        yield style(line, fg=_COLOURS.get(line[:1]))
    yield ""
