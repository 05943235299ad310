import re

import pytest
from support import Fork, clean, conflicted, lines, resolved

CONFLICT = "<<<<<<< HEAD\none\n=======\ntwo\n>>>>>>> other\n"


def marker_lines(result):
    return [(veto["path"], veto["line"]) for veto in result.vetoes if "conflict marker" in veto["message"]]


def leave(fork, name, sign):
    """Commit git's conflict with only the markers that start with `sign`."""
    fork.git("merge", "upstream", check=False)
    others = "".join(set("<=>") - {sign})
    fork.commit({name: re.sub(rf"(?m)^[{others}]{{3,}}(?: (?:HEAD|upstream))?\r?\n", "", fork.read(name))})


@pytest.mark.parametrize("size", [3, 7, 24])
@pytest.mark.parametrize("sign", "<=>")
@pytest.mark.parametrize(
    ("name", "start", "ours", "theirs"),
    [
        ("notes.md", "Summary\n=======\n\n", "Our words\n", "Their words\n"),
        ("guide.rst", "Start.\r\n\r\n", "* ours\r\n", "* theirs\r\n"),
        ("Dockerfile", "FROM scratch\n\n", "RUN ours\n", "RUN theirs\n"),
    ],
)
def test_any_one_marker_is_a_veto(fork, name, start, ours, theirs, sign, size):
    base = {name: start, ".gitattributes": f"{name} conflict-marker-size={size}\n"}
    leave(fork.build(base, {name: start + ours}, {name: start + theirs}), name, sign)
    [(path, line)] = marker_lines(fork.json("verify"))
    assert fork.read(path).split("\n")[line - 1].startswith(sign * size)


def test_a_divider_is_a_veto_beside_reworded_lines(fork):
    fork.one_file("run.sh", "set -e\n", "set -e\nbuild ours\n", "set -e\nbuild theirs\n")
    fork.merge_by_hand({"run.sh": "set -e\nbuild ours -v\n=======\nbuild theirs -v\n"})
    assert marker_lines(fork.json("verify")) == [("run.sh", 3)]


@pytest.mark.parametrize(
    ("name", "heading"),
    [
        ("a.md", "Changes\n=======\n"),
        ("a.md", "What is new?\n=======\n"),
        ("a.rst", "=======\nChanges\n=======\n"),
        ("a.txt", "\n" + "=" * 30 + "\n"),
        ("a.py", '"""\nUsage\n=======\n"""\n'),
    ],
)
def test_a_heading_that_a_person_adds_is_text(fork, name, heading):
    fork.one_file(name, "start\n\n", "start\n\nours\n", "start\n\ntheirs\n")
    fork.merge_by_hand({name: f"start\n\n{heading}ours\ntheirs\n"})
    assert fork.run("verify").status == 0


def test_markers_and_headings_that_the_sides_have_are_text(fork):
    ours, theirs = "Ours.\n=======\n", "Theirs.\n=======\n"
    fork.one_file("a.txt", CONFLICT, CONFLICT + ours, CONFLICT + theirs)
    fork.merge_by_hand({"a.txt": CONFLICT + ours + theirs})
    assert fork.run("verify").status == 0


def committed_half_done(fork, tmp_path, *options):
    """Another clone of a fork whose run was committed with plain git."""
    conflicted(fork).run("upstream", *options)
    fork.git("commit", "-am", "Work in progress")
    fork.commit({"later": "work"})
    fork.git("clone", "-q", fork.path, tmp_path / "other")
    other = Fork(tmp_path / "other")
    other.git("branch", "upstream", "origin/upstream")
    return other


@pytest.mark.parametrize("options", [(), ("--dry-run",)])
def test_a_sync_is_not_up_to_date_over_committed_markers(fork, tmp_path, options):
    other = committed_half_done(fork, tmp_path)
    result = other.run("upstream", *options)
    assert result.status == 1
    assert "app.py:6  an earlier sync left a conflict marker" in result.out
    assert "Already up to date" not in result.out
    other.commit({"app.py": resolved("app_6 = 'fork'")})
    assert other.run("upstream", *options)[:2] == (0, "Already up to date with upstream.\n")


def test_the_next_sync_stops_for_committed_markers_until_they_are_settled(fork, tmp_path):
    other = committed_half_done(fork, tmp_path)
    other.commit_upstream({"new.txt": "more\n"})
    head = other.head
    assert marker_lines(other.json("upstream")) == [("app.py", 6)]
    assert other.head == head
    other.write({"app.py": resolved("app_6 = 'fork'")})
    other.git("add", "app.py")
    [dropped] = other.json("resume").vetoes
    assert "`app_6 = 'upstream'`" in dropped["message"]
    other.run("waive", dropped["id"], "--reason", "the fork's value stays")
    assert other.run("resume").status == 0


def test_markers_from_a_squashed_run_are_found_too(fork, tmp_path):
    other = committed_half_done(fork, tmp_path, "--squash")
    other.run("upstream")
    other.run("answer", "app.py", "fork")
    assert marker_lines(other.json("resume")) == [("app.py", 6)]


def test_a_waived_marker_does_not_stop_later_syncs(fork):
    clean(fork).merge_by_hand({"sample.txt": CONFLICT})
    [veto] = fork.json("verify").vetoes
    fork.run("waive", veto["id"], "--reason", "a sample")
    assert fork.run("upstream").status == 0


def test_markers_that_the_fork_wrote_on_purpose_stop_no_sync(fork):
    clean(fork, {"guide.txt": lines("guide")}).git("checkout", "-q", "-b", "topic")
    fork.commit({"input.txt": CONFLICT, "guide.txt": lines("guide") + CONFLICT})
    fork.git("checkout", "-q", "main")
    fork.git("merge", "--no-ff", "topic", "-m", "Merge the topic")
    assert fork.run("upstream").status == 0
    assert fork.run("upstream").status == 0
