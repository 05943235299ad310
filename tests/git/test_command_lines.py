"""Windows limits a command line to 32,767 characters, and allows fewer names."""

import pytest
from support import clean, lines

from merge_system.errors import GitError
from merge_system.git import history
from merge_system.git.objects import list_tree, show_diff, tree_ids, write_tree
from merge_system.git.repo import open_repo


def test_any_number_of_paths_or_ids_can_be_given(fork):
    """These would not fit on Linux either."""
    theirs = {"old.py": None, "new.py": lines("old"), "other.py": "x = 1\n"}
    repo = open_repo(clean(fork, {"old.py": lines("old")}, theirs=theirs).path)
    absent = [f"{number}{'/folder' * 100}" for number in range(10_000)]
    diff = show_diff(repo, "main", "upstream", ["old.py", *absent, "new.py", "app.py"])
    assert diff.strip() == fork.git("diff", "main", "upstream", "--", "old.py", "new.py", "app.py")
    assert "rename to new.py" in diff

    upstream = repo.commit("upstream")
    assert list(history.parents_of(repo, "main", *[f"^{upstream}"] * 60_000)) == [fork.head]
    assert tree_ids(repo, *["main", "upstream"] * 450) == tree_ids(repo, "main", "upstream") * 450


def test_a_name_that_git_does_not_allow_is_not_left_out_in_silence(fork):
    repo = open_repo(clean(fork).path)
    with pytest.raises(GitError, match="git~1/app"):
        write_tree(repo, "main", {"git~1/app.py": list_tree(repo, "main")["app.py"]})
