import pytest
from support import clean, lines

from merge_system.config.settings import CONFIG_PATH


@pytest.mark.parametrize(
    ("ours", "theirs", "competes"),
    [
        ("a.ts", "a.tsx", True),
        ("a.js", "a.ts", True),
        ("a.ts", "a/index.ts", True),
        ("m.py", "m/__init__.py", True),
        ("src/m/mod.rs", "src/m.rs", True),
        ("src/main/java/p/A.java", "src/main/kotlin/p/A.kt", True),
        ("Readme.md", "README.md", True),
        ("app/migrations/0005_ours.py", "app/migrations/0005_theirs.py", True),
        ("db/migration/V2_1__ours.sql", "db/migration/V2_1__theirs.sql", True),
        ("a.coffee", "a.js", True),
        ("a.c", "a.h", False),
        ("a.d.ts", "a.js", False),
        ("a.test.ts", "a.ts", False),
        ("m.pyi", "m.py", False),
        ("x/a.ts", "y/a.ts", False),
        ("migrations/05_a.down.sql", "migrations/05_a.up.sql", False),
        ("one/migrations/0005_a.py", "two/migrations/0005_b.py", False),
        ("migrations/2024_01_02_000000_a.php", "migrations/2024_03_04_000000_b.php", False),
    ],
)
def test_two_new_files(fork, ours, theirs, competes):
    config = "shadow: {modules: [{extensions: [.coffee, .js]}]}"
    findings = clean(fork, {}, {ours: "1", CONFIG_PATH: config}, {theirs: "2"}).plan().report["findings"]
    assert [(f["scanner"], f["severity"], f["path"]) for f in findings] == [
        ("shadow_conflict", "veto", ours)
    ] * competes


def test_a_pair_that_a_parent_had_is_no_finding(fork):
    clean(fork, {"b.ts": "1"}, {"own": "x"}, {"a.ts": "1", "a.tsx": "2", "b/index.ts": "3"})
    assert fork.plan().report["findings"] == []


def test_a_copy_of_a_file_that_upstream_changed_gets_the_patch(fork, tmp_path):
    original = lines("original")
    clean(fork, {"a.py": original}, {"ours/a.py": original + "ours = 1\n"}, {"a.py": lines("original", l3="fixed = 3")})
    result = fork.json("upstream", "--output", tmp_path / "out")
    [warning] = result.warnings
    assert (result.status, warning["path"], "+fixed = 3" in warning["patch"]) == (0, "ours/a.py", True)
    fork.git("apply", tmp_path / f"out/patches/{warning['id']}.patch")
    assert fork.read("ours/a.py") == lines("original", l3="fixed = 3") + "ours = 1\n"


def test_a_copy_that_has_the_change_is_no_finding(fork):
    fixed = lines("original", l3="the_fixed_line = 3")
    clean(fork, {"a.py": lines("original")}, {"ours/a.py": fixed + "ours = 1\n"}, {"a.py": fixed})
    assert fork.plan().report["findings"] == []
