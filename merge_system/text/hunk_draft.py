"""A merged file as a draft, so that a side can be chosen in one hunk and the rest kept."""

from codecs import BOM_UTF8
from collections.abc import Sequence

from merge_system.text.diff import split_lines
from merge_system.text.diff3 import differing_zones
from merge_system.text.draft import Chunk, Draft, Region
from merge_system.text.editing import shown_lines
from merge_system.text.splice import usual_newline


def hunk_draft(inputs: Sequence[bytes], result: bytes) -> Draft:
    """A region wherever the base, the fork, upstream and `result` differ, with the result's text as its guess.

    It has no byte order mark. Differences in line ends alone make no region.
    """
    versions = [*(_in_style_of(result, content) for content in inputs), result.removeprefix(BOM_UTF8)]
    lines = [split_lines(version) for version in versions]
    chunks: list[Chunk] = []
    end = 0
    for zone in zones_of([shown_lines(version) for version in versions]):
        texts = [b"".join(own[part]) for own, part in zip(lines, zone, strict=True)]
        chunks.append(b"".join(lines[-1][end : zone[-1].start]))
        chunks.append(Region(*texts))
        end = zone[-1].stop
    return Draft((*chunks, b"".join(lines[-1][end:])))


def zones_of(versions: Sequence[Sequence[str]]) -> list[list[slice]]:
    """Where the versions differ. One that is absent takes no part in the alignment, or nothing would align."""
    present = [index for index, lines in enumerate(versions) if lines]
    if not present:
        return []
    zones = []
    for zone in differing_zones([versions[index] for index in present]):
        parts = dict(zip(present, zone, strict=True))
        zones.append([parts.get(index, slice(0, 0)) for index in range(len(versions))])
    return zones


def _in_style_of(result: bytes, content: bytes) -> bytes:
    """Lines from a side that has other line ends would leave the file with both kinds."""
    content = content.removeprefix(BOM_UTF8)
    newline = usual_newline(result)
    if usual_newline(content) == newline:
        return content
    return content.replace(b"\r\n", b"\n").replace(b"\n", newline)
