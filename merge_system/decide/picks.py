"""Answers that choose for each conflict in a file, written as `fork,upstream,both`."""

from collections.abc import Callable, Mapping

from merge_system.text.draft import Draft, Region


def _joined(first: bytes, second: bytes) -> bytes:
    newline = b"\r\n" if b"\r\n" in first + second else b"\n"
    return first + newline * bool(first and second and not first.endswith(b"\n")) + second


PICKS: Mapping[str, Callable[[Region], bytes | None]] = {
    "fork": lambda region: region.fork,
    "upstream": lambda region: region.upstream,
    "both": lambda region: _joined(region.fork, region.upstream),
    "both-reversed": lambda region: _joined(region.upstream, region.fork),
    "proposal": lambda region: region.guess,
}


def picked(draft: Draft, choice: str, *, may_stay_open: bool = False) -> bytes | None:
    """One word holds for every conflict. None where `choice` does not fit. An empty word leaves its conflict open."""
    words, regions = choice.split(","), draft.regions
    words *= len(regions) if len(words) == 1 else 1
    if len(words) != len(regions):
        return None
    texts = [
        PICKS[word](region) if word in PICKS else region.marked() if may_stay_open and not word else None
        for word, region in zip(words, regions, strict=True)
    ]
    return None if None in texts else draft.filled(text or b"" for text in texts)
