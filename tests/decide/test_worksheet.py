"""The bytes that choosing and typing in a worksheet give."""

from codecs import BOM_UTF8

import pytest

from merge_system.decide.conflict_answers import BY_HAND
from merge_system.decide.worksheet import CONFLICTS, MERGED, UNCHANGED, Worksheet
from merge_system.errors import MergeError
from merge_system.text.draft import merge_lines
from merge_system.text.editing import editable
from merge_system.text.hunk_draft import hunk_draft
from merge_system.text.locate import Span


def version(first, second, last):
    return BOM_UTF8 + b"\r\n".join((first, b"caf\xe9", b"", second, b"same", b"", last))


def three_conflicts():
    base, fork, upstream = (version(b"a" + mark, b"b" + mark, b"c" + mark) for mark in (b"", b" f\xe9", b" up"))
    draft = merge_lines(base, fork, upstream)
    return Worksheet("x", CONFLICTS, draft, draft.render(), ["", "", ""])


def written(sheet, content, picks):
    text = editable(content)
    return sheet.written(text, sheet.words(text, sheet.spans(text, picks)))


@pytest.mark.parametrize(
    ("parts", "picks"),
    [
        ((b"a f\xe9", b"typed\r\nb f\xe9", b"c up"), ["fork", "", "upstream"]),
        ((b"a f\xe9\r\na up", b"b up", b"c up\r\nc f\xe9"), ["both", "upstream", "both-reversed"]),
        ((b"typed", b"b f\xe9", b"typed"), ["", "fork", ""]),
    ],
)
def test_picks_and_typing_keep_the_mark_the_line_ends_and_other_encodings(parts, picks):
    assert written(three_conflicts(), version(*parts), picks) == version(*parts)


def test_typing_over_the_last_conflict_adds_no_final_line_end():
    content = version(b"a up", b"b up", b"typed")
    assert written(three_conflicts(), content + b"\r\n", ["upstream", "upstream", ""]) == content


def test_a_changed_line_with_an_escape_is_refused():
    with pytest.raises(MergeError, match="escapes"):
        written(three_conflicts(), version(b"a up", b"b f\xe9 + 1", b"c up"), ["upstream", "", "upstream"])


def test_a_pick_holds_only_while_its_lines_stand():
    text = "note\na up\ncaf\\xe9\n\nb up + 1\nsame\n\n"
    spans = [Span(0, 2, "upstream"), Span(4, 5, "upstream"), Span(7, 7, "fork")]
    assert three_conflicts().words(text, spans) == ["upstream", BY_HAND, BY_HAND]


def test_a_side_in_one_hunk_takes_the_line_ends_of_the_merged_file():
    merged = BOM_UTF8 + b"up\r\nsame\r\nfork"
    draft = hunk_draft([b"a\nsame\nb", b"a\nsame\nfork", BOM_UTF8 + b"up\r\nsame\r\nb"], merged)
    sheet = Worksheet("x", MERGED, draft, merged, [UNCHANGED] * 2)
    assert written(sheet, b"a\nsame\nfork", ["fork", UNCHANGED]) == BOM_UTF8 + b"a\r\nsame\r\nfork"
