"""Making a change beside later work."""

from hypothesis import assume, given
from hypothesis import strategies as st

from merge_system.apply.transplant import transplanted
from merge_system.errors import MergeError
from merge_system.git.objects import Blobs

EDITS = st.dictionaries(st.integers(0, 14), st.sampled_from(["add", "drop", "change"]), max_size=4)


@given(EDITS, EDITS)
def test_a_transplant_makes_both_changes_or_refuses(wanted, later):
    def text(*edits):
        found = []
        for number in range(15):
            own = {kind: b"%d by %d\n" % (number, who) for who, made in edits if (kind := made.get(number))}
            found += [own.get("add", b""), b"" if "drop" in own else own.get("change", b"%d\n" % number)]
        return b"".join(found)

    blobs = Blobs(None)
    entries = [blobs.add(text(*edits)) for edits in ([], [(1, wanted)], [(2, later)])]
    try:
        result = transplanted(blobs, "a", *entries)
    except MergeError:
        assert any(abs(one - other) <= 1 for one in wanted for other in later)
    else:
        assume(not wanted.keys() & later.keys())
        assert sorted(blobs.read(result).splitlines()) == sorted(text((1, wanted), (2, later)).splitlines())
