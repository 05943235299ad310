"""Patches in a quilt series. A case file cannot hold them, since their lines start as its headings do."""

import pytest
from support import lines

from merge_system.text.patch import make_patch

SOURCE = lines("a")
ONCE = lines("a", l5="patched")
TWICE = lines("a", l5="patched again")


def series(folder="debian/patches"):
    """The second patch applies only on top of the first."""
    return {
        f"{folder}/series": "# ours\none.patch\ntwo.patch -p1\n",
        f"{folder}/one.patch": "Why it is needed.\n\n" + make_patch("a.txt", SOURCE.encode(), ONCE.encode()).decode(),
        f"{folder}/two.patch": make_patch("a.txt", ONCE.encode(), TWICE.encode()).decode(),
    }


def findings(result):
    return [finding for finding in result.report["findings"] if finding["scanner"] == "reverse_impact"]


@pytest.mark.parametrize(
    ("upstream", "problem"),
    [
        ({"a.txt": lines("a", l5="changed")}, "no longer applies; upstream changed a.txt"),
        ({"a.txt": ONCE}, "has its change already"),
        ({"a.txt": None, "b.txt": SOURCE}, "its file is gone"),
    ],
)
def test_only_the_first_patch_that_fails_is_vetoed(fork, upstream, problem):
    [veto] = findings(fork.build({"a.txt": SOURCE}, series(), upstream).plan())
    assert (veto["severity"], veto["path"], veto["line"]) == ("veto", "debian/patches/one.patch", 5)
    assert problem in veto["message"]


@pytest.mark.parametrize(("folder", "severity"), [("debian/patches", "veto"), ("patches", "warning")])
def test_fuzz_blocks_only_where_the_build_allows_none(fork, folder, severity):
    result = fork.build({"a.txt": SOURCE}, series(folder), {"a.txt": lines("a", l2="changed")}).plan()
    assert {finding["severity"] for finding in findings(result)} == {severity}


@pytest.mark.parametrize(
    ("base", "upstream"),
    [(SOURCE, "new\nlines\n" + SOURCE), (TWICE, lines("a", l5="changed"))],
    ids=["an offset", "patches that were applied already"],
)
def test_a_patch_that_the_merge_does_not_break_passes(fork, base, upstream):
    assert findings(fork.build({"a.txt": base}, series(), {"a.txt": upstream}).plan()) == []
