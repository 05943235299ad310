from hypothesis import given
from hypothesis import strategies as st

from merge_system.system.parallel import batches
from merge_system.text.diff import hunks, split_lines, word_set
from merge_system.text.draft import merge_lines
from merge_system.text.search import WordSearch

items = st.lists(st.integers(0, 12), max_size=25)
texts = st.lists(st.sampled_from([b"a\n", b"b\r\n", b"c\n", b"\n", b"\xff", b"d\r"]), max_size=12).map(b"".join)


@given(items, items)
def test_hunks_turn_one_sequence_into_the_other(old, new):
    patched = list(old)
    for hunk in reversed(hunks(old, new)):
        patched[hunk.old_start : hunk.old_end] = new[hunk.new_start : hunk.new_end]
    assert patched == new


@given(texts)
def test_lines_join_to_the_text(text):
    assert b"".join(split_lines(text)) == text


@given(texts, texts)
def test_merging_with_an_unchanged_or_equal_side_is_the_identity(base, side):
    for sides in ((side, base), (base, side), (side, side)):
        assert merge_lines(base, *sides).render() == side


@given(texts, texts, texts)
def test_a_line_merge_does_not_depend_on_which_side_is_which(base, one, other):
    forward = merge_lines(base, one, other).render(lambda region: region.fork)
    assert forward == merge_lines(base, other, one).render(lambda region: region.upstream)


def test_batches_hold_every_item_once_and_the_largest_first():
    assert batches({"a": 1, "b": 90, "c": 0, "d": 5}, 3) == [["b"], ["d", "a", "c"]]
    assert batches({"a": 0, "b": 0}, 1) == [["a", "b"]]
    assert batches({}, 3) == []


@given(st.lists(st.lists(st.sampled_from([b"a", b"ab", b"b.c", b"\xc3\xa9"])).map(b" ".join), max_size=5))
def test_a_search_finds_every_text_with_the_word_however_often_it_is_asked(texts):
    search = WordSearch(enumerate(texts))
    for word in [b"a", b"c", b"b.c", b"\xc3\xa9"] * 20:
        found = search.holding(word)
        assert all(word in texts[index] for index in found)
        assert set(found) >= {index for index, text in enumerate(texts) if word in (*text.split(), *word_set(text))}
