"""A copy of upstream that shares no history with it: a vendored folder, a squashed subtree, or a template."""

import pytest
from support import Fork, configured, lines

LIB = "vendor/lib"
FIRST = {f"{name}.py": lines(name) for name in "abcd"} | {"README.md": lines("library"), "LICENSE": lines("licence")}


@pytest.fixture
def host(fork):
    """Upstream has one commit, and the fork is a project of its own."""
    fork.path.mkdir()
    fork.git("init", "-q", "-b", "upstream")
    fork.commit(FIRST, "Start")
    fork.git("switch", "-q", "--orphan", "main")
    fork.commit({"README.md": "The host.\n", "LICENSE": lines("licence"), "app.py": lines("app")})
    return fork


def release(host, *changes):
    """One commit of upstream's for each. Returns their ids."""
    host.git("switch", "-q", "upstream")
    commits = [host.commit(files, f"Change {', '.join(files)}") for files in changes]
    host.git("switch", "-q", "main")
    return commits


def fix(name, number=1):
    return {f"{name}.py": lines(name, **{f"l{number}": f"{name}_fixed = True"})}


def vendor(host, commit, changes=(), folder=LIB):
    names = host.git("ls-tree", "-r", "--name-only", commit).split()
    files = {name: host.git("show", f"{commit}:{name}") + "\n" for name in names} | dict(changes)
    return host.commit({f"{folder}/{name}": text for name, text in files.items()}, "Copy the library")


def refusal(result):
    assert result.status == 2
    return result.err


@pytest.mark.parametrize("options", [(), ("--squash",)])
def test_a_patched_copy_is_synced_twice_and_again_after_an_undo(host, options, tmp_path):
    base, _ = release(host, fix("a"), fix("b") | {"new.py": lines("new"), ".merge/config.yaml": "nonsense: 1\n"})
    before = vendor(host, base, {"b.py": lines("b", l9="ours = 1"), "README.md": None})
    report = host.json("upstream", *options).report
    assert (report["stage"], report["prefix"], report["base"]) == ("committed", LIB, base)
    assert [report["match"][key] for key in ("source", "files", "identical", "similar")] == ["closest", 6, 4, 1]
    assert all(name.startswith(f"{LIB}/") for name in host.git("diff", "--name-only", before).split())
    synced = lines("b", l1="b_fixed = True", l9="ours = 1")
    assert host.read(f"{LIB}/b.py") == synced
    assert host.json("verify").report["base"] == base
    assert host.plan().report["stage"] == "up_to_date"

    host.commit({"app.py": lines("app", l1="later = 1")})
    assert host.run("undo").status == 0
    assert not host.has(f"{LIB}/new.py")
    assert host.run("upstream", *options).status == host.run("verify").status == 0
    assert host.read(f"{LIB}/b.py") == synced

    level = host.git("rev-parse", "upstream")
    release(host, fix("c"))
    host.git("clone", "-q", ".", tmp_path / "clone")
    clone = Fork(tmp_path / "clone")
    assert clone.json("origin/upstream", *options).report["base"] == level
    assert clone.read(f"{LIB}/c.py") == fix("c")["c.py"]


def test_a_template_whose_every_file_was_renamed_inside_is_found(host):
    base, _ = release(host, fix("a", 3), fix("a", 3) | fix("b", 3))
    host.git("switch", "-q", "--orphan", "app")
    renamed = {f"{name}.py": lines(name, l12="name = 'app'") for name in "bcd"}
    host.commit(renamed | {"a.py": lines("a", l3="a_fixed = True", l12="name = 'app'")})
    result = host.run("upstream")
    assert result.status == 0 and f"The base is {base[:10]}" in result.out
    assert host.read("b.py") == lines("b", l3="b_fixed = True", l12="name = 'app'")


def test_a_tie_goes_to_the_older_commit_unless_the_first_copy_shows_the_newer(host):
    older, newer, _ = release(host, fix("a"), {"e.py": lines("e")}, fix("b"))
    vendor(host, older)
    assert host.plan().report["base"] == older
    vendor(host, newer)
    host.commit({f"{LIB}/e.py": None})
    assert host.json("upstream").report["base"] == newer
    assert not host.has(f"{LIB}/e.py")


def test_picks_do_not_hide_the_commit_that_they_skip(host):
    base, _, _, newest = release(host, fix("a"), fix("b"), fix("c"), fix("d"))
    start = host.head
    vendor(host, base, fix("c") | fix("d"))
    said = refusal(host.plan())
    assert f"--base {newest[:10]}" in said and f"--base {base[:10]}" in said
    host.git("reset", "-q", "--hard", start)
    vendor(host, base)
    vendor(host, base, fix("c") | fix("d"))
    assert host.json("upstream").report["base"] == base
    assert host.read(f"{LIB}/b.py") == fix("b")["b.py"]


def test_a_pick_does_not_hide_a_smaller_change_to_the_same_file(host):
    picked = {"l8": "x = 1", "l9": "y = 2", "l10": "z = 3"}
    both = {"b.py": lines("b", l1="b_fixed = True", **picked)}
    base, _, _ = release(host, fix("a"), fix("b"), both)
    vendor(host, base, {"b.py": lines("b", **picked)})
    assert host.json("upstream").report["base"] == base
    assert host.read(f"{LIB}/b.py") == both["b.py"]


def test_a_commit_that_the_copy_has_only_a_part_of_is_no_base(host):
    inserted = {"c.py": lines("c") + "check()\n"}
    added = {"plugins/new.py": lines("new"), "schema.json": "{}\n"}
    base, partial, _ = release(host, fix("a"), fix("b") | inserted | added | fix("d"), fix("a", 5))
    start = host.head
    patched = {"b.py": lines("b", l9="ours = 1"), "c.py": lines("c", l1="ours = 1")}
    vendor(host, base, patched | fix("d"))
    said = refusal(host.plan())
    assert f"--base {partial[:10]}" in said and f"--base {base[:10]}" in said
    assert all(f"{LIB}/{name}" in said for name in patched | added)
    host.git("reset", "-q", "--hard", start)
    vendor(host, base, patched)
    vendor(host, base, patched | fix("d"))
    assert host.json("upstream").report["base"] == base
    assert host.read(f"{LIB}/b.py") == lines("b", l1="b_fixed = True", l9="ours = 1")
    assert host.has(f"{LIB}/plugins/new.py")

    level = host.git("rev-parse", "upstream")
    release(host, fix("d", 7) | {"NEWS.md": lines("news")})
    host.commit({f"{LIB}/d.py": fix("d", 7)["d.py"]})
    assert host.plan().report["base"] == level


def test_an_update_by_hand_moves_the_recorded_base(host):
    first, second, third, _ = release(host, fix("a"), fix("b"), fix("c"), {"c.py": lines("c")})
    vendor(host, first)
    assert host.run(second, "--squash").status == 0
    vendor(host, third)
    assert host.json("upstream").report["base"] == third
    assert host.read(f"{LIB}/c.py") == lines("c")


def test_each_of_two_copies_has_its_own_base(host):
    older, newer, _ = release(host, fix("a"), fix("b"), fix("c"))
    vendor(host, older, folder="old")
    vendor(host, newer, folder="new")
    assert "--prefix" in refusal(host.plan())
    assert host.json("upstream", "--prefix", "new").report["base"] == newer
    assert host.json("upstream", "--prefix", "old").report["base"] == older
    assert host.git("rev-parse", "HEAD:old") == host.git("rev-parse", "upstream^{tree}")
    assert host.json("verify").report["prefix"] == "old"
    assert "--prefix" in refusal(host.plan())
    host.write(configured(upstream={"branch": "upstream", "prefix": "new"}))
    assert host.plan().report["prefix"] == "new"


def test_a_licence_is_no_match_and_bad_options_are_refused(host):
    base, tip = release(host, fix("a"), fix("b"))
    assert "--base" in refusal(host.plan())
    vendor(host, base)
    for folder, cause in (("../x", "outside"), ("/etc", "outside"), ("app.py", "a file"), ("gone", "no committed")):
        assert cause in refusal(host.plan("--prefix", folder))
    assert "has no file" in refusal(host.plan("--prefix", "vendor", "--base", base))
    assert host.plan("--base", tip).report["match"]["behind"] == [f"{LIB}/b.py"]
    assert "not in the history" in refusal(host.plan("--base", "HEAD"))
    assert host.plan("--prefix", f"./{LIB}/").report["prefix"] == LIB
    report = host.json("upstream", "--prefix", "lib", "--base", base, folder="vendor").report
    assert (report["prefix"], report["match"]["source"]) == (LIB, "given")
    assert host.plan("--base", base).report["base"] == tip
    assert "shares history" in refusal(host.plan("--base", f"{base}^"))


def test_an_edit_does_not_follow_a_file_out_of_the_folder(host):
    base, _ = release(host, fix("a"), fix("b", 6))
    vendor(host, base)
    host.commit({f"{LIB}/b.py": None, "src/b.py": lines("b")})
    assert host.json("upstream", "--accept-recommended").files[f"{LIB}/b.py"]
    assert host.read("src/b.py") == lines("b")


def test_a_loss_in_a_squashed_subtree_is_vetoed_and_names_upstreams_commit(host):
    host.git("subtree", "add", "-q", "--squash", "--prefix", LIB, "upstream")
    base = host.git("rev-parse", "upstream")
    before = host.commit({f"{LIB}/a.py": lines("a", l9="ours = 1")})
    cause, _ = release(host, fix("a"), {"new.py": lines("new")})
    assert host.json("upstream", "--no-commit").report["base"] == base
    host.write({f"{LIB}/a.py": lines("a", l9="ours = 1"), f"{LIB}/new.py": lines("new") + "more = 1\n"})
    host.git("add", LIB)
    (veto,) = host.json("status").vetoes
    assert veto["path"] == f"{LIB}/a.py" and cause[:10] in veto["cause"]
    assert host.run("abort").status == 0
    assert host.head == before and not host.git("status", "--porcelain")

    host.git("subtree", "pull", "-q", "--squash", "--prefix", LIB, ".", "upstream", "-m", "Pull")
    assert host.run("verify").status == 0
    assert host.plan().report["stage"] == "up_to_date"
    host.write({f"{LIB}/a.py": fix("a")["a.py"]})
    host.git("commit", "-qa", "--amend", "--no-edit")
    assert [veto["path"] for veto in host.json("verify").vetoes] == [f"{LIB}/a.py"]


def test_a_templates_main_folder_may_have_another_name(host):
    package = {f"src/template/{name}.py": lines(name, l12="import template") for name in "efghij"}
    first, second = ({f"src/template/{name}.py": lines(name, l1="fixed = 1", l12="import template")} for name in "ef")
    _, base, _ = release(host, package | dict.fromkeys(FIRST) | {"README.md": lines("library")}, first, second)
    host.git("switch", "-q", "--orphan", "shop")
    copied = (package | first).items()
    renamed = {path.replace("template", "shop"): text.replace("template", "shop") for path, text in copied}
    host.commit(renamed | {"README.md": lines("library", l1="Shop")})
    assert host.json("upstream").report["base"] == base
    assert host.read("src/shop/f.py") == lines("f", l1="fixed = 1", l12="import shop")


def test_a_subtree_that_is_added_again_from_an_older_commit_starts_there(host):
    older, newer = release(host, fix("a"), fix("b"))
    host.git("subtree", "add", "-q", "--prefix", LIB, newer)
    host.git("rm", "-qr", LIB)
    host.commit({})
    host.git("subtree", "add", "-q", "--prefix", LIB, older)
    assert host.json("upstream").report["base"] == older
    assert host.read(f"{LIB}/b.py") == fix("b")["b.py"]


def test_audit_why_and_delta_know_the_folder_and_the_first_sync(host):
    base, _ = release(host, fix("a"), fix("b") | {"README.md": lines("library", l1="new")})
    vendor(host, base)
    host.commit({f"{LIB}/{name}.py": lines(name, l9="limit = compute_limit(settings)") for name in "bc"})
    assert host.run("upstream", "--no-commit").status == 0
    host.write({f"{LIB}/b.py": fix("b")["b.py"]})
    host.git("commit", "-qa", "--no-edit")
    audit = host.run("audit", "--upstream", "upstream")
    assert audit.status == 1 and f"{LIB}/b.py" in audit.out
    assert host.json("why", f"{LIB}/a.py:1").report["written"]["commit"] == base
    delta = host.run("delta", "upstream").out
    assert f"{LIB}/c.py" in delta and "app.py" not in delta
