"""Text from a person, a model or an agent, put into a file's bytes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from merge_system.errors import MergeError
from merge_system.text.draft import Draft, Region
from merge_system.text.editing import editable
from merge_system.text.splice import splice_conflicts, splice_file, splice_replacements


@pytest.mark.parametrize(
    ("region", "text", "expected"),
    [
        (Region(b"a\r\n", b"b\r\n", b"c\r\n"), "b\nnew", b"b\r\nnew\r\n"),
        (Region(b"a\n", b"b\n", b"c\n"), "b\r\nc\r\n", b"b\nc\n"),
        (Region(b"a", b"b", b"c"), "b\nc", b"b\nc"),
        (Region(b"a\n", b"caf\xe9\n", b"c\n"), "caf\\udce9\nc\n", b"caf\xe9\nc\n"),
        (Region(*(b"\xef\xbb\xbf%c\n" % letter for letter in b"abc")), "c\nb\n", b"\xef\xbb\xbfc\nb\n"),
    ],
)
def test_text_takes_the_files_form(region, text, expected):
    assert splice_conflicts(Draft((region,)), [text]) == expected


def test_other_bytes_stay():
    draft = Draft((b"\xff\r\n", Region(b"a\n", b"caf\xe9\n", b"c\n"), b"end"))
    assert splice_conflicts(draft, ["c"]) == b"\xff\r\nc\nend"
    assert splice_conflicts(Draft((b"x\r\n", Region(b"a", b"b", b"c"))), ["b\nc"]) == b"x\r\nb\r\nc"
    assert splice_replacements(b"\xff\nold\r\nlast\r\n", [("old", "new")]) == b"\xff\nnew\r\nlast\r\n"
    with pytest.raises(MergeError, match="escapes"):
        splice_conflicts(draft, ["caf\\udce9 c"])


def test_a_letter_that_the_files_encoding_may_lack_is_refused():
    with pytest.raises(MergeError, match="not in UTF-8"):
        splice_file(b"caf\xe9\n", editable(b"caf\xe9\n") + "thé\n")
    assert splice_file("café\r\n".encode(), "café\nthé\n") == "café\r\nthé\r\n".encode()


CONTENT = st.lists(st.sampled_from([b"a", b"b", b"\n", b"\n", b"\r\n", b"\r", b"\xff", b"\xef\xbb\xbf"])).map(b"".join)


@given(CONTENT)
def test_text_that_is_not_edited_keeps_its_bytes(content):
    assert splice_file(content, editable(content)) == content
    if content.endswith(b"\n"):
        assert splice_file(content, editable(content) + "new") == content + b"new"
