import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import Fork, clean, lines

from merge_system.config.settings import ConfigSource
from merge_system.git.repo import open_repo
from merge_system.history.audit import run
from merge_system.system.cache import cache_folder
from merge_system.text.patch import make_patch

HOOK = "def our_hook(event):\n    notify(event)\n"


def lossy_history(fork):
    """The first of two syncs drops a function, a setting and a line of prose."""
    own = {"a.py": lines("a") + HOOK, "c.yaml": "a: 1\nproxy: corp\n", "notes.md": "Hi\n\nOur own words\n"}
    base = {"a.py": lines("a"), "c.yaml": "a: 1\n", "notes.md": "Hi\n"}
    clean(fork, base, own).merge_by_hand(base)
    fork.commit_upstream({"a.py": lines("a", l1="later()")})
    fork.merge_by_hand({})
    fork.git("branch", "-D", "upstream")


def test_it_needs_no_arguments_ranks_what_is_missing_and_its_patches_restore_it(fork, tmp_path):
    lossy_history(fork)
    before = fork.contents(with_git=True)
    result = fork.json("audit", "--output", tmp_path / "out")
    assert fork.contents(with_git=True) == before
    assert (result.status, result.report["syncs"]) == (1, 2)
    assert [finding["path"] for finding in result.vetoes] == ["a.py", "c.yaml", "notes.md"]
    assert "function `our_hook`" in fork.run("audit").out
    fork.git("apply", *(tmp_path / "out/patches").iterdir())
    assert fork.read("a.py") == lines("a", l1="later()") + HOOK
    fork.commit({})
    assert fork.run("audit").status == 0


def test_what_came_back_in_another_file_is_not_missing_and_a_rename_is_followed(fork):
    lossy_history(fork)
    fork.commit({"hooks.py": HOOK, "c.yaml": None, "conf/c.yaml": "a: 1\n"})
    assert [finding["path"] for finding in fork.json("audit").vetoes] == ["conf/c.yaml", "notes.md"]


def test_what_a_person_chose_to_drop_is_not_listed(fork):
    fork.one_file("a.py", "x = 1\n", "x = ours()\n", "x = 3\n").run("upstream")
    fork.run("answer", "a.py", "upstream")
    fork.run("resume")
    assert fork.run("audit").status == 0


def test_a_history_without_syncs_says_that_nothing_was_checked(fork):
    assert "nothing was checked" in clean(fork).run("audit").out


def test_git_applies_the_patches(tmp_path):
    folder = Fork(tmp_path)
    texts = st.lists(st.sampled_from([b"a\n", b"b\r\n", b"c\n", b"\n", b"d"]), max_size=25).map(b"".join)

    @given(st.sampled_from(["a", "a b", 'é"']), texts, texts)
    def check(name, old, new):
        folder.write({"patch": make_patch(name, old, new), name: old, "keep": ""})
        if old != new:
            folder.git("apply", "--whitespace=nowarn", "patch")
        assert (tmp_path / name).read_bytes() == new

    check()


def lose(fork, name, base, ours):
    clean(fork, {name: base}, {name: ours}).merge_by_hand({name: base})


@pytest.mark.parametrize(
    ("name", "text", "own", "restyled"),
    [
        (
            "a.py",
            "def run():\n    start()\n%s",
            "    notify('ops', level)\n",
            '    notify(\n        "ops",\n        level,\n    )\n',
        ),
        ("a.js", "function run() {\n  start();\n%s}\n", "  notify('ops', level);\n", '  notify("ops", level)\n'),
    ],
)
def test_what_came_back_in_another_layout_is_not_missing(fork, name, text, own, restyled):
    lose(fork, name, text % "", text % own)
    assert fork.run("audit").status == 1
    fork.commit({name: text % restyled})
    assert fork.run("audit").status == 0


def test_the_rest_of_a_loss_that_is_partly_back_is_listed_and_restored_alone(fork, tmp_path):
    check = "a_20 = 20\ncheck_licence(user)"
    lose(fork, "a.py", lines("a", 30), lines("a", 30, l20=check) + HOOK)
    fork.commit({"hooks.py": HOOK})
    assert len(fork.json("audit", "--output", tmp_path / "out").vetoes) == 1
    fork.git("apply", *(tmp_path / "out/patches").iterdir())
    assert fork.read("a.py") == lines("a", 30, l20=check)


def test_a_loss_that_is_partly_a_scar_is_told_once_and_first(fork):
    marked = "# @fork-only\ncheck_licence(user)\ncount_visit(user)\n"
    base = {"a.py": lines("a"), "z.py": lines("z")}
    clean(fork, base, {"a.py": lines("a") + HOOK, "z.py": lines("z") + marked}).merge_by_hand(base)
    assert [finding["path"] for finding in fork.json("audit").vetoes] == ["z.py", "a.py"]


def fates(result):
    return [item["fate"] for item in result.report["settled"]]


def later(monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2030-01-01T12:00:00Z")


SHIP = "def ship(order):\n    validate_address(order)\n    reserve_stock(order)\n%s    return dispatch_parcel(order)\n"
CHECK = "    enforce_export_rules(order.country, order.items)\n"
OTHER = "\n\ndef refund(order):\n    return gateway.refund(order.payment)\n"


@pytest.mark.parametrize(
    ("files", "fate"),
    [
        ({"a.py": SHIP % "    enforceExportRules(order.country, order.items)\n" + OTHER}, "rewritten"),
        ({"a.py": SHIP % "    verify_embargo(order.country, order.items)\n" + OTHER}, "rewritten"),
        (
            {"a.py": SHIP % "    rules = export_rules(order.country)\n    rules.enforce(order.items)\n" + OTHER},
            "rewritten",
        ),
        ({"checks.py": "def before_shipping(order):\n" + CHECK}, "moved"),
        ({"a.py": OTHER}, "removed"),
        ({"a.py": None}, "removed"),
    ],
)
def test_a_loss_with_a_successor_is_left_out(fork, files, fate):
    lose(fork, "a.py", SHIP % "" + OTHER, SHIP % CHECK + OTHER)
    fork.commit(files)
    result = fork.json("audit")
    assert (result.status, fates(result)) == (0, [fate])


@pytest.mark.parametrize(
    ("files", "path"),
    [
        ({"NOTES.md": "We once had:\n\n" + CHECK}, "a.py"),
        ({"a.py": SHIP % f"    # {CHECK.lstrip()}" + OTHER}, "a.py"),
        ({"a.py": SHIP % "    metrics.count('shipped')\n" + OTHER}, "a.py"),
        ({"a.py": OTHER, "b.py": lines("b") + SHIP % ""}, "b.py"),
    ],
)
def test_a_look_alike_is_no_successor_and_moved_surroundings_are_followed(fork, monkeypatch, files, path):
    lose(fork, "a.py", SHIP % "" + OTHER, SHIP % CHECK + OTHER)
    later(monkeypatch)
    fork.commit(files)
    assert [finding["path"] for finding in fork.json("audit").vetoes] == [path]


def test_what_was_put_back_and_then_removed_on_purpose_is_not_the_syncs_loss(fork):
    lose(fork, "a.py", SHIP % "", SHIP % CHECK)
    fork.commit({"a.py": SHIP % CHECK})
    fork.commit({"a.py": SHIP % ""})
    assert fates(fork.json("audit")) == ["restored"]


@pytest.mark.parametrize(
    ("theirs", "expected"),
    [("    order.limit = platform.cap()\n", ["replaced"]), ("    metrics.count('shipped')\n", [])],
)
def test_upstreams_rival_succeeds_a_change_in_time_and_a_mere_neighbour_never(fork, monkeypatch, theirs, expected):
    fork.one_file("a.py", SHIP % "", SHIP % "    order.limit = our_quota\n", SHIP % theirs)
    fork.merge_by_hand({"a.py": SHIP % theirs})
    assert fork.run("audit").status == 1
    later(monkeypatch)
    fork.commit({"b.py": lines("b")})
    assert fates(fork.json("audit")) == expected


def test_a_definition_that_is_still_imported_is_missing_whatever_resembles_it(fork):
    own = {"util.py": lines("a") + HOOK, "cli.py": "from util import our_hook\n"}
    clean(fork, {"util.py": lines("a")}, own).merge_by_hand({"util.py": lines("a")})
    fork.commit({"hooks.py": HOOK})
    (finding,) = fork.json("audit").vetoes
    assert "name still used" in finding["signs"]


def test_upstreams_dropped_changes_and_files_are_listed_and_restored(fork, tmp_path):
    theirs = {"a.py": SHIP % CHECK, "limits.py": lines("limit")}
    clean(fork, {"a.py": SHIP % ""}, {}, theirs).merge_by_hand({"a.py": SHIP % "", "limits.py": None})
    result = fork.json("audit", "--upstream", "upstream", "--output", tmp_path / "out")
    assert {finding["path"]: finding["side"] for finding in result.vetoes} == dict.fromkeys(theirs, "upstream")
    fork.git("apply", *(tmp_path / "out/patches").iterdir())
    assert {path: fork.read(path) for path in theirs} == theirs


def test_what_upstream_took_back_or_the_fork_always_declines_is_left_out(fork):
    base = {"a.py": SHIP % "", "ci/old.yml": "on: push\n", "brand.py": lines("brand")}
    theirs = {"a.py": SHIP % CHECK, "ci/new.yml": "on: tag\n", "brand.py": lines("brand") + "show_logo()\n"}
    kept = {"a.py": SHIP % "", "ci/new.yml": None, "brand.py": lines("brand")}
    clean(fork, base, {"ci/old.yml": None}, theirs).merge_by_hand(kept)
    fork.commit_upstream({"a.py": SHIP % "", "brand.py": lines("brand") + "show_logo()\nshow_banner()\n"})
    fork.merge_by_hand(kept)
    result = fork.json("audit", "--upstream", "upstream")
    assert result.status == 0
    assert {item["path"]: item["fate"] for item in result.report["settled"]} == {
        "a.py": "withdrawn",
        "ci/new.yml": "declined",
        "brand.py": "declined",
    }


def test_a_file_that_cannot_be_read_today_is_unchecked_and_not_empty(fork):
    lose(fork, "a.py", SHIP % "", SHIP % CHECK)
    fork.commit({"a.py": SHIP % CHECK + OTHER})
    oid = fork.git("rev-parse", "HEAD:a.py")
    (fork.path / ".git/objects" / oid[:2] / oid[2:]).unlink()
    result = fork.json("audit")
    assert (result.status, result.vetoes, fates(result)) == (1, [], [])
    assert [gap["path"] for gap in result.report["unchecked"]] == ["a.py"]


def test_a_later_audit_reuses_scans_unless_the_config_changed_or_they_are_damaged(fork, tmp_path, monkeypatch):
    scanned = tmp_path / "scanned"
    find_losses = run.find_losses

    def noting(*args):
        with scanned.open("a") as file:
            file.write("x")
        return find_losses(*args)

    def audit(config=b""):
        scanned.write_text("")
        with open_repo(fork.path).scratch() as repo:
            found = run.audit(repo, "HEAD", None, 100, ConfigSource(content=config), stages.append)
        return [item.path for item in found.missing], len(scanned.read_text())

    stages = []
    monkeypatch.setattr(run, "find_losses", noting)
    lossy_history(fork)
    assert audit() == (["a.py", "c.yaml", "notes.md"], 2)
    assert "Scanning past syncs: 2 of 2" in stages
    fork.commit({"hooks.py": HOOK})
    assert audit() == (["c.yaml", "notes.md"], 0)
    assert audit(b"sensitive: {paths: [notes.md]}") == (["c.yaml", "notes.md"], 2)
    for path in cache_folder("audit").iterdir():
        path.write_bytes(path.read_bytes().replace(b"c.yaml", b"d.yaml")[:-1])
    assert audit() == (["c.yaml", "notes.md"], 2)


def test_it_works_where_nothing_can_be_cached_and_shows_no_progress_in_a_pipe(fork, tmp_path, monkeypatch):
    lossy_history(fork)
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    result = fork.json("audit")
    assert (len(result.vetoes), result.err) == (3, "")


def test_lines_that_stand_in_their_place_after_a_sync_committed_markers_are_not_missing(fork):
    theirs = "    metrics.count('shipped')\n"
    fork.one_file("a.py", SHIP % "", SHIP % CHECK, SHIP % theirs)
    fork.merge_by_hand({"a.py": SHIP % f"<<<<<<< HEAD\n{CHECK}=======\n{theirs}>>>>>>> upstream\n"})
    fork.commit({"a.py": SHIP % (CHECK + theirs)})
    assert fork.json("audit").vetoes == []


@pytest.mark.parametrize(("caller", "paths"), [("start_plainly()\n", []), ("util.our_hook(event)\n", ["util.py"])])
def test_a_definition_is_missing_only_while_its_users_are_there(fork, caller, paths):
    own = {"util.py": lines("a") + HOOK, "cli.py": "util.our_hook(event)\n"}
    clean(fork, {"util.py": lines("a")}, own).merge_by_hand({"util.py": lines("a")})
    fork.commit({"cli.py": caller + "finish()\n"})
    assert [finding["path"] for finding in fork.json("audit").vetoes] == paths


def test_a_definition_and_its_caller_that_were_lost_together_are_shown_together(fork):
    base = {"util.py": lines("a"), "a.py": SHIP % ""}
    own = {"util.py": lines("a") + HOOK, "a.py": SHIP % "    util.our_hook(order)\n"}
    clean(fork, base, own).merge_by_hand(base)
    assert {finding["path"] for finding in fork.json("audit").vetoes} == set(own)
    assert fork.run("audit").out.count("With it:") == 1


@pytest.mark.parametrize(("body", "status"), [("Licence held;", 1), ("int held;", 0)])
def test_an_include_is_missing_only_if_the_file_names_what_it_declares(fork, body, status):
    text = '#include "base.h"\n%s\nint run() {\n  ' + body + "\n  return 0;\n}\n"
    lose(fork, "a.cpp", text % "", text % '#include "corp/Licence.h"\n')
    assert fork.run("audit").status == status


def test_a_line_that_names_a_removed_file_is_not_missing(fork):
    listed = "files:\n  - src/first.go\n%s  - src/last.go\n"
    own = {"fork.yaml": listed % "  - corp/publickey.go\n", "corp/publickey.go": "package corp\n"}
    clean(fork, {"fork.yaml": listed % ""}, own).merge_by_hand({"fork.yaml": listed % ""})
    assert fork.run("audit").status == 1
    fork.commit({"corp/publickey.go": None})
    assert fates(fork.json("audit")) == ["unneeded"]


def test_a_name_whose_twin_stands_in_its_place_is_not_missing(fork):
    lose(fork, "a.py", SHIP % "    run(multiExpG1Curve)\n", SHIP % "    run(multiExpG1CurvePrague)\n")
    assert fates(fork.json("audit")) == ["rewritten"]


def test_bundles_and_their_hashes_are_never_listed(fork):
    manifest = '{\n  "/app.js": "/app.js?id=%s"\n}\n'
    base, ours, theirs = (manifest % (digits * 16) for digits in ("a1", "b2", "c3"))
    bundle = "js/app.3a3909fb5529ce2d.js"
    clean(fork, {"m.json": base}, {"m.json": ours, bundle: "start();\n"}, {"m.json": theirs})
    fork.merge_by_hand({"m.json": theirs, bundle: None})
    assert fork.json("audit").vetoes == []


def test_what_the_merger_replaced_by_hand_is_an_adaptation(fork):
    clean(fork, {"a.py": SHIP % ""}, {"a.py": SHIP % CHECK})
    fork.merge_by_hand({"a.py": "@embargoed\n" + SHIP % ""})
    assert fates(fork.json("audit")) == ["adapted"]


def test_a_style_that_is_still_used_is_missing_though_it_was_taken_out_by_hand(fork):
    page = '<template>\n<div :class="$style.buttonsLeft">%s</div>\n</template>\n<style module>\n%s</style>\n'
    root = ".root {\n  display: flex;\n}\n"
    clean(fork, {}, {"a.vue": page % ("old", root + ".buttonsLeft {\n  margin: 0 8px;\n}\n")})
    fork.merge_by_hand({"a.vue": page % ("new", root)})
    (finding,) = fork.json("audit").vetoes
    assert "left dangling" in finding["signs"]


def test_no_patch_overwrites_a_line_that_is_not_the_same_key(fork):
    text = "function call(token) {\n  checkEndpoint(token);\n  %s;\n  return request(actual);\n}\n"
    base, ours = text % "const actual = token", text % "const actual = token ?? storage.secureItem()"
    theirs = text % "let actual = null;\n  if (token) actual = token"
    fork.one_file("a.js", base, ours, theirs).merge_by_hand({"a.js": theirs})
    assert [finding["patch"] for finding in fork.json("audit").vetoes] == [""]


def test_it_says_what_it_audited_and_whether_upstream_was_guessed(fork):
    lose(fork, "a.py", SHIP % "", SHIP % CHECK)
    guessed = fork.run("audit").out
    assert f"Upstream: {fork.git('log', '-1', '--abbrev=10', '--format=%h %s', 'upstream')}" in guessed
    assert f"Newest sync: {fork.git('rev-parse', 'HEAD')[:10]}" in guessed
    assert "guessed" in guessed
    assert "guessed" not in fork.run("audit", "--upstream", "upstream").out


def test_an_interrupted_audit_says_that_a_second_goes_on(fork, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(run, "guess_upstream", interrupt)
    result = clean(fork).run("audit")
    assert result.status == 130
    assert "goes on where" in result.err
    assert "resume" not in result.err


def dropped_by_a_sync(fork, name, base, own):
    clean(fork, {name: base}, {name: own}).merge_by_hand({name: base})
    fork.git("branch", "-D", "upstream")


def test_a_kotlin_import_that_its_own_side_never_used_is_not_missing(fork):
    base = "import app.Mail\n\nfun send(mail: Mail) {}\n"
    dropped_by_a_sync(fork, "Send.kt", base, "import app.AuditTrail\n" + base)
    report = fork.json("audit").report
    assert report["findings"] == []


def test_no_patch_restores_code_without_the_import_that_it_needs(fork):
    head, rest = "import app.Trail\n\n", "fun send() {\n    first()\n    last()\n}\n"
    base = head + rest + "\nfun old(trail: Trail) {}\n"
    dropped_by_a_sync(fork, "Send.kt", base, base.replace("    last()", "    Trail.recordOurVisit()\n    last()"))
    assert fork.json("audit").vetoes[0]["patch"]
    fork.commit({"Send.kt": rest})
    assert not fork.json("audit").vetoes[0]["patch"]


def test_no_patch_puts_an_edited_line_beside_what_has_replaced_it(fork):
    base = '<vector>\n  <path\n      data="M1"\n      fill="#111111"/>\n</vector>\n'
    theirs = '<vector>\n    <path\n        data="M1"\n        fill="?tint" />\n</vector>\n'
    fork.one_file("icon.xml", base, base.replace("#111111", "#808080"), theirs).merge_by_hand({"icon.xml": theirs})
    [finding] = fork.json("audit", "--upstream", "upstream").vetoes
    assert "<vector>\n+" not in finding["patch"]
