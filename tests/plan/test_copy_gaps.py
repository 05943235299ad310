"""Telling a patch of the fork's from a change of upstream's that the copy never had."""

import pytest

from merge_system.git.changes import Change, ChangeSet
from merge_system.git.objects import Blobs
from merge_system.plan.copy_gaps import Gap, find_gaps


@pytest.mark.parametrize(
    ("old", "new", "own", "is_gap"),
    [
        ("a = 1", "a = 2", "a = 1\nours()", True),
        ("a = 1", "a = 2", "a = 2\nours()", False),
        ("a = 1", "a = 2", "a = 3", False),
        ("template.wait(1)", "template.wait(2)", "shop.wait(1)", True),
        ("template.wait(1)", "template.wait(2)", "shop.wait(2)", False),
        ("template.get(url)", "template.get(url, timeout)", "shop.get(url)", True),
        ("a = 1", "a = 1\ncheck(a)", "a = 1\nours()", True),
        ("a = 1", "a = 1\ncheck(a)", "a = 3", True),
        ("a = 1", "a = 1\ncheck(a)", "a = 1\ncheck(a, ours)", False),
        ('#include "lib/old.h"', "", '#include "lib/old.h"\nours()', True),
        ('#include "lib/old.h"', "", '#include "lib/ours.h"', False),
    ],
)
def test_a_patched_file_is_a_gap_if_it_has_the_older_text(old, new, own, is_gap):
    blobs = Blobs(None)
    old, new, own = (blobs.add(f"first\n{text}\nlast\n".encode()) for text in (old, new, own))
    line = [ChangeSet("fix", "tree", ("parent",), [Change("a.py", old.oid, new.oid)])]
    gaps = find_gaps(line, {"a.py": new}, {"a.py": own}, blobs)
    assert gaps == ([Gap("fix", "a.py")] if is_gap else [])
