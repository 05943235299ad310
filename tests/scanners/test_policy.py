"""What needs modes, links, answers or history. The other cases are in fixtures/scanners/policy."""

import json

import pytest
from support import Executable, Fork, Link, clean, configured, conflicted, lines, resolved

from merge_system.config.policy import Policy, Trust
from merge_system.config.settings import CONFIG_PATH, ConfigSource
from merge_system.errors import MergeError
from merge_system.history.ledger.entries import Operation, Record, RunHistory, RunId
from merge_system.history.ledger.trust import standings

TOKEN = "ghp_" + "a1B2" * 9
OLD = {f"d/{name}": lines(name) for name in ("edited", "gone", "moved", "run", "same")}
NEW = {
    "d/edited": lines("edited", l3="x"),
    "d/gone": None,
    "d/moved": None,
    "e/moved": lines("moved"),
    "d/run": Executable(lines("run")),
    "d/new": "new\n",
    "d/blob": b"\0\1",
    "d/link": Link("same"),
}
L1 = {"trust": [{"match": "*", "level": "L1"}]}


def own(findings):
    return [finding for finding in findings if finding["scanner"] == "policy"]


def vetoed(result):
    return {veto["path"] for veto in own(result.vetoes)}


def build(fork, base, theirs, **policy):
    return clean(fork, base, configured(policy=policy), theirs)


@pytest.mark.parametrize(
    ("policy", "paths"),
    [
        ({"deny_paths": ["./d/**"]}, "d/edited d/gone e/moved d/run d/new d/blob d/link"),
        ({"deny_paths": "e"}, "e/moved"),
        ({"allow_paths": ["d/**"]}, "app.py e/moved"),
        ({"immutable_paths": ["d/", "e/"]}, "d/edited d/gone e/moved d/run"),
        ({"deny_changes": [{"kinds": ["delete"], "paths": ["d/**"]}]}, "d/gone e/moved"),
        ({"deny_changes": [{"kinds": ["delete"]}]}, "d/gone"),
        ({"deny_changes": [{"kinds": ["add"]}]}, "d/new d/blob d/link"),
        ({"deny_changes": [{"kinds": ["modify"]}]}, "app.py d/edited"),
        ({"deny_changes": [{"kinds": ["rename", "mode"]}]}, "e/moved d/run"),
        ({"deny_changes": [{"kinds": ["binary"]}]}, "d/blob"),
        ({"deny_changes": [{"kinds": ["symlink"]}]}, "d/link"),
        ({"limits": {"files": 8, "lines": 18, "file_bytes": "1 kB"}}, ""),
        ({"limits": {"file_bytes": 3}}, "app.py d/new d/link"),
        ({"deny_content": [{"pattern": "^(x|new|moved_1 = 1)$"}]}, "d/edited d/new"),
    ],
)
def test_a_rule_vetoes_what_it_covers(fork, policy, paths):
    assert vetoed(build(fork, OLD, NEW, **policy).plan()) == set(paths.split())


def test_the_whole_merge_has_limits(fork):
    files, size = own(build(fork, OLD, NEW, limits={"files": 7, "lines": 17}).plan().vetoes)
    assert "8 files" in files["message"] and "18 lines" in size["message"]


def test_a_submodule_is_a_kind_of_change(fork):
    build(fork, {}, {}, deny_changes=[{"kinds": "submodule"}], limits={"file_bytes": 999}, secrets="all")
    fork.git("checkout", "-q", "upstream")
    fork.git("update-index", "--add", "--cacheinfo", f"160000,{fork.head},lib")
    fork.git("commit", "-qm", "Add a submodule")
    fork.git("checkout", "-q", "main")
    assert [veto["path"] for veto in fork.plan().vetoes] == ["lib"]


def test_one_cause_is_shown_and_waived_once(fork):
    build(fork, {}, {f"d/{n}": f"{n}\n" for n in range(500)}, deny_paths=["d/**"])
    planned = {veto["id"] for veto in fork.plan().vetoes}
    shown = fork.run("upstream").out
    assert shown.count("policy:deny_paths") == 1 and "497 more" in shown
    assert {veto["id"] for veto in fork.json("status").vetoes} == planned
    fork.run("waive", "policy:deny_paths", "--reason", "Agreed")
    assert fork.run("resume").status == 0
    assert fork.run("verify").status == 0


def test_an_open_question_is_no_veto_and_no_answer_covers_one(fork):
    conflicted(fork, ours=configured(policy={"deny_paths": ["app.py"], "extra_edits": "veto"}))
    result = fork.json("upstream")
    assert not result.vetoes and own(result.report["unchecked"])
    fork.run("answer", "app.py", "upstream")
    assert vetoed(fork.json("resume")) == {"app.py"}
    fork.run("answer", "app.py", "fork-file")
    assert fork.run("resume").status == 0


def test_without_a_policy_the_report_says_what_was_checked(fork):
    result = clean(fork, theirs={"sample.py": f"key = '{TOKEN}'\n"}).plan()
    assert result.status == 0 and "no other rule is set" in result.report["scanners"]["policy"]


@pytest.mark.parametrize("ignored", [[], ["sample.py"]])
def test_upstreams_secrets_are_vetoed_on_request(fork, ignored):
    build(fork, {}, {"sample.py": f"key = '{TOKEN}'\n"}, secrets="all", secrets_ignore=ignored)
    assert vetoed(fork.plan()) == {"sample.py"}.difference(ignored)


def key(body):
    return f"-----BEGIN OPENSSH PRIVATE KEY-----\n{'b3Bl' * 16}\n{body * 16}\n-----END OPENSSH PRIVATE KEY-----\n"


@pytest.mark.parametrize("files", [{"app.py": resolved(f"app_6 = '{TOKEN}'")}, {"b.txt": key("a1B2")}])
def test_a_pasted_secret_is_vetoed_and_never_printed(fork, tmp_path, files):
    conflicted(fork, theirs={"a.txt": key("Zz99")}).merge_by_hand({"app.py": resolved("app_6 = 'fork'"), **files})
    result = fork.json("verify")
    assert vetoed(result) == files.keys()
    assert "a1B2a1B2" not in result.out + fork.run("verify", "--all").out


def test_a_deleted_file_takes_its_public_declarations_with_it(fork):
    [veto] = own(build(fork, {"a.py": "def f(a): pass\n"}, {"a.py": None}, public_api=["?.py"]).plan().vetoes)
    assert "1 public declaration" in veto["message"]


@pytest.mark.parametrize("more", ["", "smuggled = True\n"])
def test_an_edit_that_a_scanner_asked_for_is_needed(fork, more):
    use = "from lib import old\n\nold()\n" + lines("use")
    ours = {"use.py": use, **configured(policy={"extra_edits": "veto"})}
    fork.build({"lib.py": "def old(): pass\n"}, ours, {"lib.py": "def new(): pass\n"})
    assert fork.json("upstream").vetoes
    fork.write({"use.py": use.replace("old", "new") + more})
    assert len(fork.json("resume").vetoes) == bool(more)


def test_an_edit_that_only_a_plug_in_asked_for_is_extra(fork):
    site = Fork(fork.path.parent / "site")
    site.write(
        {
            "extra.py": "from merge_system.plugin import Finding, hookimpl\n"
            "@hookimpl\ndef scan(context):\n"
            "    if 'NOTICE' not in context.result:\n"
            "        yield Finding('NOTICE', 'it is missing')\n",
            "extra-1.dist-info/METADATA": "Name: extra\nVersion: 1\n",
            "extra-1.dist-info/entry_points.txt": "[merge_system.scanners]\nextra = extra\n",
        }
    )
    build(fork, {}, {}, extra_edits="veto").merge_by_hand({"NOTICE": "text\n"})
    report = json.loads(fork.spawn("verify", "--json", PYTHONPATH=str(site.path)).out)
    assert "extra" in report["scanners"]
    assert [finding["path"] for finding in own(report["findings"])] == ["NOTICE"]


def test_at_l1_every_change_is_asked(fork):
    result = build(fork, OLD, NEW, **L1).json("upstream")
    assert result.questions == {"app.py", *NEW} - {"d/moved"} == fork.unmerged
    assert {result.files[path]["group"] for path in result.questions} == {"trust-L1", "deleted-by-upstream"}
    assert fork.run("answer", "d/edited", "fork").status == 2
    for path, answer in {"d/edited": "fork-file", "e/moved": "fork-file", "d/new": "delete"}.items():
        fork.run("answer", path, answer)
    assert fork.run("resume", "--accept-recommended").status == 0
    changed = fork.git("diff", "--name-only", "HEAD^").split()
    assert changed == ["app.py", "d/blob", "d/gone", "d/link", "d/run"]
    assert fork.run("verify").status == 0


def test_at_l1_a_rule_only_recommends(fork):
    fork.build(
        {"a.py": "import a\n"},
        {"a.py": "import a\nimport b\n", **configured(policy=L1)},
        {"a.py": "import a\nimport c\n"},
    )
    assert fork.json("upstream").files["a.py"]["recommended"] == "proposal"
    fork.run("answer", "a.py", "fork")
    assert fork.run("resume").status == 0 and fork.read("a.py") == "import a\nimport b\n"


@pytest.mark.parametrize("mover", ["fork", "upstream"])
@pytest.mark.parametrize("guarded", ["old.py", "new.py", "*.py"])
def test_at_l1_edits_still_follow_moved_code(fork, mover, guarded):
    body = "def work():\n" + lines("    step")
    moved = {"old.py": lines("stay", 30), "new.py": body}
    edited = {"old.py": lines("stay", 30) + body.replace("= 6", "= 'edited'")}
    config = configured(policy={"trust": [{"match": guarded, "level": "L1"}], "extra_edits": "veto"})
    fork.build(
        {"old.py": lines("stay", 30) + body, **config}, *((moved, edited) if mover == "fork" else (edited, moved))
    )
    assert fork.json("upstream").questions
    assert fork.run("resume", "--accept-recommended").status == 0
    assert "'edited'" in fork.read("new.py")
    assert fork.run("verify").status == 0


def test_at_l1_the_config_answers_and_precedent_does_not(fork):
    fork.build({"gone": lines("gone"), "kept": "1\n"}, {"gone": None}, {"gone": lines("gone", l1="a")})
    fork.merge_by_hand({"gone": None})
    fork.commit_upstream({"gone": lines("gone", l1="b"), "kept": "2\n"})
    assert not fork.plan().questions
    fork.commit(configured(policy=L1, paths=[{"match": "kept", "answer": "fork-file"}]))
    assert fork.plan().questions == {"gone"}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("deny_paths: a/**, b/**", "several patterns"),
        ("deny_paths: ['*.{js,ts}']", "braces"),
        ("deny_paths: ['deploy\\prod']", "backslash"),
        ("deny_paths: ['^deploy/.*']", "regular expression"),
        ("deny_paths: ['!docs']", "takes paths out"),
        ("deny_paths:\n    - '*'\n    - !docs/**\n", "in quotes"),
        ("denied_paths: [a]", "Did you mean 'deny_paths'"),
        ('deny_content: [{pattern: "\\beval"}]', "single quotes"),
        ("deny_content: [{pattern: 'a{99999999999}'}]", "not a regular expression"),
        ("limits: {file_bytes: big}", "500 kB"),
        ("secrets: true", "all, off, pasted"),
    ],
)
def test_a_rule_that_could_never_match_is_an_error(text, said):
    with pytest.raises(MergeError, match=said):
        ConfigSource(CONFIG_PATH, f"policy:\n  {text}".encode()).parse()


def test_trust_is_raised_after_five_runs_and_lowered_after_an_undo(fork):
    build(fork, {}, {}, trust=[{"match": "d/**", "level": "L1"}])
    for number in range(5):
        assert not any(item["suggested"] for item in fork.json("trust").report["paths"])
        fork.commit_upstream({"d/a": f"{number}\n", "e/b": f"{number}\n"})
        fork.run("upstream")
        assert fork.run("resume", "--accept-recommended").status == 0
    assert fork.run("undo", "--path", "e/b").status == 0
    before = fork.contents(with_git=True)
    shown = fork.run("trust").out
    assert '- {match: "d/**", level: L2}' in shown and '- {match: "/e/**", level: L1}' in shown
    assert fork.contents(with_git=True) == before


def on(kind, actor, choice=""):
    return Operation(kind, actor, path="d/a", choice=choice)


TAKEN, RULE = [on("answer", "person", "proposal")], [on("resolve", "rule")]
MODEL, VETO = [on("propose", "model", "passed")], [on("veto", "scanner", "1")]
UNDO = [Operation("undo", "person")]


@pytest.mark.parametrize(
    ("level", "runs", "suggested"),
    [
        ("L1", [TAKEN] * 4 + [[*TAKEN, on("edit", "person")], TAKEN], None),
        ("L1", [TAKEN] * 5 + [TAKEN + UNDO], None),
        ("L2", [TAKEN] * 5, None),
        ("L2", [MODEL + TAKEN] * 5, "L3"),
        ("L2", [RULE + VETO], None),
        ("L2", [RULE + VETO] * 2, "L1"),
        ("L2", [[*RULE, *VETO, on("waive", "person", "1")]] * 2, None),
        ("L2", [TAKEN + UNDO], None),
        ("L2", [RULE + UNDO] + [TAKEN] * 5, None),
        ("L3", [[on("answer", "model", "proposal"), *UNDO]], "L2"),
        ("L3", [RULE + UNDO], "L1"),
    ],
)
def test_suggestions_follow_the_record(level, runs, suggested):
    history = []
    for number, operations in enumerate(runs):
        run = RunId(str(number), "upstream", "fork", str(number))
        history.insert(0, RunHistory(run, (Record(run, "", "", "", "", (Operation("apply", "person"), *operations)),)))
    [standing] = standings(history, Policy(trust=(Trust("d/**", level),)))
    assert standing.suggested == suggested


def test_the_html_report_masks_a_secret(fork, tmp_path):
    token = "ghp_" + "a1" * 18
    fork.one_file("a.py", "x = 1\n", f"x = '{token}'\n", "x = 3\n").plan("--output", tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text()
    assert (token in page, "[GitHub token]" in page) == (False, True)
