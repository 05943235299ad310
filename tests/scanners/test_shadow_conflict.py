from support import clean, lines


def test_a_copy_of_a_file_that_upstream_changed_gets_the_patch(fork, tmp_path):
    original = lines("original")
    clean(fork, {"a.py": original}, {"ours/a.py": original + "ours = 1\n"}, {"a.py": lines("original", l3="fixed = 3")})
    result = fork.json("upstream", "--output", tmp_path / "out")
    [warning] = result.warnings
    assert (result.status, warning["path"], "+fixed = 3" in warning["patch"]) == (0, "ours/a.py", True)
    fork.git("apply", tmp_path / f"out/patches/{warning['id']}.patch")
    assert fork.read("ours/a.py") == lines("original", l3="fixed = 3") + "ours = 1\n"
