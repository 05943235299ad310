from hypothesis import given
from hypothesis import strategies as st

from merge_system.text.draft import Draft, merge_lines
from merge_system.text.reapply import reapply

# For each place in a file: which sides change it, and how that is different the second time.
PLACES = st.lists(
    st.tuples(st.sampled_from(["", "f", "u", "fu"]), st.sampled_from(["", "f", "u"])), min_size=1, max_size=6
)


def text(values):
    return "".join(f"def place_{number}():\n    {value}\n}}\n" for number, value in enumerate(values)).encode()


def side(places, name, *, later):
    values = []
    for first, second in places:
        if later and second == name:
            values.append(f"{name} later")
        else:
            values.append(name if name in first else "base")
    return values


@given(PLACES)
def test_a_conflict_gets_its_earlier_text_exactly_where_it_is_the_same(places):
    base = text(["base"] * len(places))
    before = merge_lines(base, text(side(places, "f", later=False)), text(side(places, "u", later=False)))
    now = merge_lines(base, text(side(places, "f", later=True)), text(side(places, "u", later=True)))
    edited = Draft((before.render(lambda _region: b"    by hand\n"),))

    found = reapply(before, edited, now, now)

    same = [first == "fu" and not second for first, second in places]
    assert found.content.count(b"by hand") == same.count(True)
    assert found.conflicts_left == len(now.regions) - same.count(True)
    assert found.content.count(b" later") == sum(1 for _, second in places if second)


def test_an_edit_outside_the_conflicts_that_no_longer_fits_is_reported():
    base, fork, upstream = text(["base", "base"]), text(["f", "base"]), text(["u", "base"])
    now = merge_lines(base, fork, text(["u", "later"]))
    found = reapply(merge_lines(base, fork, upstream), Draft((text(["f + u", "adapted"]),)), now, now)
    assert found == (text(["f + u", "later"]), 0, False)
