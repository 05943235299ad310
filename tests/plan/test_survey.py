import json

import pytest
from support import ROOT, Fork, clean, conflicted, lines

from merge_system.config.settings import CONFIG_PATH


def test_categories_follow_renames(fork):
    names = ("same", "theirs", "both", "ours", "moved", "dropped", "removed", "twin")
    fork.build(
        {f"{name}.py": lines(name) for name in names},
        {"both.py": lines("both", l1="x"), "ours.py": "y", "moved.py": lines("moved", l1="x"), "dropped.py": None,
         "own.py": "o", "twin.py": "t"},
        {"both.py": lines("both", l9="z"), "theirs.py": "w", "moved.py": None, "lib/moved.py": lines("moved"),
         "removed.py": None, "new.py": "n", "twin.py": "t"},
    )  # fmt: skip
    files = fork.plan().files
    assert {path: (file["category"], file["sub_kind"]) for path, file in files.items()} == {
        "theirs.py": ("B", None),
        "both.py": ("C", None),
        "lib/moved.py": ("C", None),
        "ours.py": ("E", None),
        "own.py": ("D", "added_by_fork"),
        "new.py": ("D", "added_by_upstream"),
        "dropped.py": ("D", "deleted_by_fork"),
        "removed.py": ("D", "deleted_by_upstream"),
    }
    assert (files["lib/moved.py"]["fork_path"], files["lib/moved.py"]["upstream_path"]) == ("moved.py", "lib/moved.py")


def test_lanes(fork):
    conflicted(
        fork,
        {"old.py": lines("old"), "logo": b"\0a", "icon": b"\0a", "yarn.lock": "a\n", "vendor/x.go": "a\n"},
        {"logo": b"\0b", "yarn.lock": "b\n"},
        {"old.py": None, "logo": b"\0c", "icon": b"\0c", "yarn.lock": "c\n", "vendor/x.go": "c\n", "new.py": "n"},
    )
    assert {path: (file["lane"], file["status"]) for path, file in fork.plan().files.items()} == {
        "app.py": ("human_required", "question"),
        "old.py": ("deleted_only", "question"),
        "logo": ("binary", "question"),
        "icon": ("binary", "settled"),
        "yarn.lock": ("excluded", "question"),
        "vendor/x.go": ("excluded", "settled"),
        "new.py": ("auto_safe", "settled"),
    }


@pytest.mark.parametrize(
    ("path", "sensitive"),
    [("auth/views.py", True), ("src/OAuthClient.ts", True), ("user_permissions.rb", True), ("author.py", False)],
)
def test_a_sensitive_file_that_both_changed_is_asked_about(fork, path, sensitive):
    file = fork.one_file(path, lines("a"), lines("a", l1="x"), lines("a", l12="y")).plan().files[path]
    assert (file["risk"] >= 0.8, file["status"] == "question") == (sensitive, sensitive)


def test_a_sensitive_file_that_only_upstream_changed_is_listed_or_asked_about(fork):
    clean(fork, {"auth.py": "a\n"}, {}, {"auth.py": "b\n"})
    shown = fork.run("upstream", "--dry-run")
    assert shown.status == 0
    assert "auth.py" in shown.out
    fork.write({CONFIG_PATH: "sensitive: {ask_upstream_only: true}"})
    assert fork.plan().questions == {"auth.py"}


def test_the_score_is_the_weighted_sum_and_never_asks_about_a_one_sided_file(fork):
    clean(fork, {"big.py": lines("big", 500)}, {}, {"big.py": lines("other", 500)})
    file = fork.plan().files["app.py"]
    weights = {"size": 0.15, "conflict_density": 0.35, "change_ratio": 0.2, "file_type": 0.2, "security": 0.1}
    assert file["risk"] == pytest.approx(sum(file["factors"][name] * weights[name] for name in weights), abs=0.001)
    fork.write({CONFIG_PATH: "risk: {thresholds: {auto_risky: 0, human_required: 0.01}}"})
    assert fork.plan().questions == {"app.py"}


def test_a_dry_run_changes_no_byte(fork, tmp_path):
    conflicted(fork)
    before = fork.contents(with_git=True)
    assert fork.plan("--output", tmp_path / "out").status == 1
    assert fork.run("upstream", "--dry-run", "--diff").status == 1
    assert fork.contents(with_git=True) == before


def test_a_bare_repository_uses_the_forks_attributes_and_config(fork, tmp_path):
    conflicted(
        fork,
        {"list": "a\n", ".gitattributes": "list merge=union\n"},
        {"list": "a\nb\n", CONFIG_PATH: "paths: [{match: app.py, answer: fork}]"},
        {"list": "a\nc\n"},
    )
    fork.git("clone", "-q", "--bare", ".", tmp_path / "bare")
    result = Fork(tmp_path / "bare").plan("--fork", "main")
    assert result.status == 0
    assert not result.files["list"]["git_conflict"]


def test_output_holds_decided_content_and_keeps_a_filled_sheet(fork, tmp_path):
    conflicted(fork, ours={CONFIG_PATH: "paths: [{match: app.py, answer: upstream}]"})
    out = tmp_path / "out"
    result = fork.plan("--output", out)
    assert json.loads((out / "report.json").read_text()) == result.report
    assert "app_6 = 'upstream'" in (out / "files/app.py").read_text()
    fork.write({CONFIG_PATH: ""})
    fork.plan("--output", out)
    assert not (out / "files/app.py").exists()
    filled = (out / "decisions.yaml").read_text().replace("answer:  ", "answer: fork ")
    (out / "decisions.yaml").write_text(filled)
    fork.plan("--output", out)
    assert (out / "decisions.1.yaml").read_text() == filled


def test_deletions_are_one_question_unless_the_fork_refers_to_the_file(fork):
    gone = {f"pkg/{name}.py": lines(name) for name in ("one", "two", "used")}
    clean(fork, gone | {"pkg/stays.py": ""}, {"own.py": "from pkg.used import x\none = 1\n"}, dict.fromkeys(gone))
    files = fork.plan().files
    assert files["pkg/one.py"]["group"] == files["pkg/two.py"]["group"] != files["pkg/used.py"]["group"]
    assert (files["pkg/one.py"]["outcome"], files["pkg/used.py"]["outcome"]) == ("deleted", None)


def test_the_terminal_report_stays_short_and_shows_names_as_text(fork):
    names = [f"dir{n}/\x1b[31m{n}.py" for n in range(200)]
    fork.build(*({name: f"x = '{side} {name}'\n" for name in names} for side in "bfu"))
    shown = fork.spawn("upstream", "--dry-run").out
    assert len(shown.splitlines()) < 50
    assert "\\x1b[31m" in shown
    assert "Next: merge upstream" in shown


def test_the_demo_shows_a_veto_and_a_sheet(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "fixtures")
    from demo import build

    build(tmp_path / "shop")
    result = Fork(tmp_path / "shop").json("upstream/main", "--dry-run", "--output", tmp_path / "out")
    assert [veto["scanner"] for veto in result.vetoes] == ["config_retention"]
    assert "shop/settings.py" in (tmp_path / "out/decisions.yaml").read_text()
