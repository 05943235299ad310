"""Resolvers that need the repository: its history, its other files and its config."""

import json

import pytest
from support import Fork, clean, conflicted, lines, resolved

from merge_system.config.settings import CONFIG_PATH


def rules(result, path):
    return {step["rule"] for step in result.files[path]["rules"]}


def squash_by_hand(fork):
    fork.git("merge", "--squash", "upstream")
    fork.git("commit", "-m", "Sync")


def test_a_rule_settles_and_says_how(fork, tmp_path):
    fork.one_file("a.py", "import a\n", "import a\nimport b\n", "import a\nimport c\n")
    file = fork.plan("--output", tmp_path).files["a.py"]
    assert (file["status"], file["lane"], file["resolver"], file["git_conflict"]) == (
        "settled",
        "auto_risky",
        "structure",
        True,
    )
    assert file["rules"][0]["why"]
    assert fork.run("upstream").status == fork.run("verify").status == 0
    assert fork.read("a.py") == (tmp_path / "files/a.py").read_text() == "import a\nimport b\nimport c\n"


def test_a_recommendation_waits_for_a_person(fork, tmp_path):
    fork.one_file("a.py", "start()\n", "start()\nours(1)\n", "start()\nflush()\n")
    assert fork.json("upstream", "--output", tmp_path).files["a.py"]["recommended"] == "proposal"
    assert "<<<<<<<" in fork.read("a.py")
    assert fork.run("resume", "--accept-recommended").status == 0
    assert fork.read("a.py") == (tmp_path / "files/a.py").read_text() == "start()\nours(1)\nflush()\n"


def test_the_true_base_after_a_squash(fork):
    clean(fork, {"b": lines("b")}, {}, {"b": lines("b", l3="first"), "brief": lines("brief"), "new": "1\n"})
    squashed = fork.git("rev-parse", "upstream")
    squash_by_hand(fork)
    fork.commit_upstream({"app.py": lines("app", l12="second()"), "b": lines("b"), "brief": None, "new": "2\n"})
    result = fork.plan()
    assert (result.report["base"], result.questions) == (squashed, {"brief"})
    assert result.files["app.py"]["git_conflict"]
    assert "true base" in fork.run("upstream", "--accept-recommended").out
    assert fork.git("diff", "--name-only", "upstream") == "app.py"
    assert fork.read("app.py") == lines("app", l1="fork_clean = 1", l12="second()")
    assert fork.json("verify").report["findings"] == []


def test_a_change_that_the_squash_left_out_is_offered_again(fork):
    taken = {name: lines(name) for name in "abcde"}
    clean(fork, {"fix": "old\n"}, {}, taken | {"fix": "fixed\n"})
    fork.commit(taken)
    fork.commit_upstream({"a": "rewritten\n"})
    assert fork.run("upstream").status == 0
    assert (fork.read("fix"), fork.read("app.py"), fork.read("a")) == ("fixed\n", resolved("app_6 = 6"), "rewritten\n")


def test_squash_records_upstream_for_next_time(fork):
    conflicted(fork).run("upstream", "--squash")
    fork.run("answer", "app.py", "fork")
    assert (fork.run("resume").status, len(fork.parents), fork.run("verify").status) == (0, 1, 0)
    assert fork.json("upstream", "--squash").report["stage"] == "up_to_date"
    fork.commit_upstream({"app.py": lines("app", l6="app_6 = 'upstream'", l12="second()")})
    before = fork.head
    assert fork.run("upstream", "--squash").status == fork.run("verify", f"{before}..").status == 0
    assert fork.read("app.py") == lines("app", l1="fork_clean = 1", l6="app_6 = 'fork'", l12="second()")
    fork.run("undo")
    assert fork.head == before


def test_a_picked_commit_that_upstream_changed_again(fork):
    clean(fork, {"other": "a\n"}, {}, {"other": "b\n"})
    picked = fork.commit_upstream({"app.py": lines("app", l6="check(user, 1)", l12="upstream_clean = 1")})
    fork.commit_upstream({"app.py": lines("app", l6="verify_all()", l12="upstream_clean = 1")})
    fork.git("cherry-pick", picked)
    result = fork.json("upstream")
    assert (result.status, rules(result, "app.py")) == (0, {"picked"})
    assert fork.read("app.py") == resolved("verify_all()")


def test_a_patch_that_upstream_took_and_the_fork_has_since_changed(fork):
    fork.one_file("a", lines("a"), lines("a", l6="our patch"), lines("a", l6="our patch", l12="more"))
    fork.commit({"a": lines("a", l6="something better")})
    assert fork.run("upstream").status == 0
    assert fork.read("a") == lines("a", l6="something better", l12="more")


MOVED = "def price(order):\n    total = sum(order.lines)\n    tax = total * RATE\n    return total + tax\n"


@pytest.mark.parametrize("mover", ["fork", "upstream"])
def test_an_edit_follows_code_to_another_file(fork, mover):
    edited = {"a.py": lines("a") + MOVED.replace("* RATE", "* RATE + 1")}
    moved = {"a.py": lines("a"), "b.py": lines("b") + MOVED}
    fork.build({"a.py": lines("a") + MOVED}, *((moved, edited) if mover == "fork" else (edited, moved)))
    assert rules(fork.json("upstream"), "a.py") == {"moved-code"}
    assert (fork.read("a.py"), "RATE + 1" in fork.read("b.py")) == (lines("a"), True)
    assert fork.run("verify").status == 0


def test_an_edit_that_needs_an_import_follows_only_as_a_recommendation(fork):
    base = "import log\n" + lines("a") + MOVED
    edit = base.replace("    tax", "    log.info(total)\n    tax")
    fork.build({"a.py": base}, {"a.py": edit}, {"a.py": base.replace(MOVED, ""), "b.py": lines("b") + MOVED})
    assert "`log`" in fork.plan().files["a.py"]["reason"]


@pytest.mark.parametrize("mention", ['title = "limit"', "size = settings.limit"])
@pytest.mark.parametrize(
    ("suffix", "code"), [("py", MOVED), ("js", MOVED.replace("def", "function").replace("):", ") {") + "}\n")]
)
def test_a_string_or_a_field_is_not_the_name_that_a_moved_edit_needs(fork, mention, suffix, code):
    old, new = f"a.{suffix}", f"b.{suffix}"
    rest = "limit = 5\n" + lines("a")
    edit = code.replace("* RATE", "* RATE + limit")
    fork.build({old: rest + code}, {old: rest + edit}, {old: rest, new: f"{mention}\n" + lines("b") + code})
    assert "`limit`" in fork.plan().files[old]["reason"]


def test_a_deleted_file_is_asked_about_once(fork):
    clean(fork, {"d/old": lines("old"), "e": lines("e")}, {"d/old": None, "e": None}, {"d/old": lines("old", l1="1")})
    assert fork.json("upstream").questions == {"d/old"}
    fork.run("resume", "--accept-recommended")
    fork.commit_upstream({"d/old": lines("old", l1="2"), "d/new": "n", "e": lines("e", l1="1")})
    result = fork.json("upstream")
    assert (result.questions, result.files["d/old"]["resolver"]) == ({"e"}, "precedent")
    assert not fork.has("d")


def test_precedent_is_mined_from_plain_git_merges_and_spares_edited_files(fork):
    files = {name: lines(name) for name in "abc"}
    clean(fork, files, {"c": lines("c", l1="ours")}, {"a": None}).merge_by_hand({})
    fork.commit_upstream({"b": None, "c": None})
    assert fork.plan().questions == {"c"}


@pytest.mark.parametrize(("name", "settled"), [("README.md", True), ("main.py", False)])
def test_a_file_that_the_fork_always_keeps(fork, name, settled):
    fork.one_file(name, "base\n", "ours\n", "zero\n")
    for text in ("one\n", "two\n", "three\n"):
        assert fork.plan().questions == {name}
        fork.merge_by_hand({name: "ours\n"})
        fork.commit_upstream({name: text})
    file = fork.plan().files[name]
    assert (file["answer"], file["recommended"]) == (("fork-file", None) if settled else (None, "fork-file"))


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_an_old_resolution_is_a_proposal(fork, tmp_path, style):
    conflicted(fork)
    for name, value in {"rerere.enabled": "true", "rerere.autoupdate": "true", "merge.conflictStyle": style}.items():
        fork.git("config", name, value)
    fork.merge_by_hand({"app.py": resolved("app_6 = 'fork' or 'upstream'")})
    fork.git("reset", "--hard", "HEAD^")
    result = fork.json("upstream", "--output", tmp_path)
    assert (result.questions, rules(result, "app.py")) == ({"app.py"}, {"rerere"})
    assert (tmp_path / "files/app.py").read_text() == resolved("app_6 = 'fork' or 'upstream'")


def test_an_old_resolution_is_scanned(fork):
    conflicted(fork).git("config", "rerere.enabled", "true")
    fork.merge_by_hand({"app.py": resolved("app_6 = 'upstream'")})
    fork.git("reset", "--hard", "HEAD^")
    file = fork.json("upstream", "--accept-recommended").files["app.py"]
    assert (file["status"], "'fork'" in file["reason"]) == ("question", True)


def test_rewrites_apply_to_upstreams_side(fork):
    config = "rewrites: [{old: Acme, new: Ours}]"
    fork.build(
        {"a": "Acme runs\n\n\n\nby Acme Inc\n"},
        {"a": "Ours runs\n\n\n\nby Acme Inc\n", CONFIG_PATH: config},
        {"a": "Acme flies\n\n\n\nby Acme Inc\n", "new": "Hello Acme\n"},
    )
    assert rules(fork.json("upstream"), "a") == {"rewrite"}
    assert (fork.read("a"), fork.read("new")) == ("Ours flies\n\n\n\nby Acme Inc\n", "Hello Ours\n")
    assert fork.run("verify").status == 0


def test_a_clean_merge_that_slides_an_entry_into_a_release_is_a_question(fork):
    log = "## Unreleased\n\n- a\n- b\n- c\n"
    fork.one_file("CHANGELOG.md", log, log + "- ours\n", log.replace("\n\n", "\n\n## 1.1\n\n"))
    assert fork.json("upstream").questions == {"CHANGELOG.md"}
    assert fork.run("resume", "--accept-recommended").status == 0
    assert fork.read("CHANGELOG.md") == "## Unreleased\n\n- ours\n\n## 1.1\n\n- a\n- b\n- c\n"


def starlark_plug_in(fork, arguments=""):
    """The folder in which it is installed. `arguments` are further ones for its `Language`."""
    site = Fork(fork.path.parent / "site")
    site.write(
        {
            "extra.py": "from pathlib import Path\nfrom merge_system.plugin import Language\n"
            "queries = [Path(__file__).with_suffix('.scm')]\n"
            f"starlark = Language('starlark', ['*.bzl'], 'tree_sitter_python:language', queries, {arguments})",
            "extra.scm": "(argument_list (keyword_argument name: (_) @name) @element)",
            "extra-1.dist-info/METADATA": "Name: extra\nVersion: 1\n",
            "extra-1.dist-info/entry_points.txt": "[merge_system.languages]\nstarlark = extra:starlark\n",
        }
    )
    return str(site.path)


def test_a_plug_in_adds_a_language(fork):
    fork.one_file("a.bzl", "rule(a=1)\n", "rule(a=1, b=2)\n", "rule(a=1, c=3)\n")
    assert fork.spawn("upstream", PYTHONPATH=starlark_plug_in(fork)).status == 0
    assert fork.read("a.bzl") == "rule(a=1, b=2, c=3)\n"


def test_a_plug_in_language_gives_its_files_their_type(fork):
    fork.one_file("a.bzl", "rule(a=1)\n", "rule(a=2)\n", "rule(a=3)\n")

    def risk_as(file_type):
        site = starlark_plug_in(fork, f"file_type={file_type!r}")
        report = fork.spawn("upstream", "--dry-run", "--json", PYTHONPATH=site, PYTHONDONTWRITEBYTECODE="1").out
        return json.loads(report)["files"][0]["risk"]

    assert risk_as("source") > risk_as("prose")


def test_a_picked_commit_that_upstream_reverted_is_a_warning(fork):
    picked = clean(fork).commit_upstream({"other.py": "risky_feature()\n"})
    fork.git("cherry-pick", picked)
    fork.git("checkout", "-q", "upstream")
    fork.git("revert", "--no-edit", picked)
    fork.git("checkout", "-q", "main")
    assert "risky_feature" in fork.plan().warnings[0]["message"]


EXTRACTED = {
    "a.js": (
        "function handle(request, rows) {\n  const user = request.user;\n%s  return body;\n}\n",
        "function build(rows) {\n%s  return body;\n}\n",
        "  const sorted = sortBy(rows, 'name');\n  let body = render(sorted, { header: true });\n%s"
        "  const size = body.length + rows.length;\n  body = encode(body, 'utf-8', size);\n",
    ),
    "a.go": (
        "package a\n\nfunc handle(request Request, rows Rows) Body {\n\tuser := request.User\n%s\treturn body\n}\n",
        "func build(rows Rows) Body {\n%s\treturn body\n}\n",
        '\tsorted := sortBy(rows, "name")\n\tbody := render(sorted, true, 1)\n%s'
        '\tsize := len(body) + len(rows)\n\tbody = encode(body, "utf-8", size)\n',
    ),
}


@pytest.mark.parametrize(
    ("edit", "settled"),
    [("audit(user, rows)", False), ("if (body == 0) { return body }", False), ("trace(sorted)", True)],
)
@pytest.mark.parametrize("name", EXTRACTED)
def test_an_edit_follows_extracted_code_only_if_it_fits_there(fork, name, edit, settled):
    caller, helper, passage = EXTRACTED[name]
    indent = passage[: len(passage) - len(passage.lstrip())]
    rest = "".join(f"\n// Note {number}.\n" for number in range(6)) + "\n"
    extracted = caller % f"{indent}body = build(rows)\n" + rest + helper % (passage % "")
    fork.one_file(name, caller % (passage % "") + rest, caller % (passage % f"{indent}{edit}\n") + rest, extracted)
    result = fork.plan()
    assert "moved-code" in rules(result, name)
    assert result.questions == (set() if settled else {name})


@pytest.mark.parametrize("name", ["a.rb", "allow.txt"])
def test_a_union_merge_that_brings_deleted_lines_back_is_vetoed(fork, name):
    union = {".gitattributes": "* merge=union\n"}
    texts = ("start\ngrant(root)\nlog(user)\nstop\n", "start\ngrant(root)\naudit(user)\nlog(user)\nstop\n")
    fork.build(union | {name: texts[0]}, {name: texts[1]}, {name: "start\nstop\n"})
    assert "grant(root)" in fork.plan().vetoes[0]["message"]


def test_a_union_merge_of_two_additions_passes(fork):
    fork.build({".gitattributes": "* merge=union\n", "NOTES": "a\n"}, {"NOTES": "a\nours\n"}, {"NOTES": "a\ntheirs\n"})
    assert (fork.run("upstream").status, fork.read("NOTES")) == (0, "a\nours\ntheirs\n")


@pytest.mark.parametrize(("body", "settled"), [("quote(order)", False), ("old_price(order)", True)])
def test_an_edit_follows_code_only_if_that_is_still_in_use(fork, body, settled):
    moved = {"a.py": f"def price(order):\n    return {body}\n"}
    base = MOVED.replace("    total =", "    order.load()\n    order.round(2)\n    total =")
    moved["b.py"] = lines("b") + base.replace("price", "old_price")
    fork.build({"a.py": base, "b.py": lines("b")}, {"a.py": base.replace("* RATE", "* RATE + 1")}, moved)
    result = fork.plan()
    assert "moved-code" in rules(result, "a.py")
    assert ("a.py" not in result.questions) == settled


@pytest.mark.parametrize(("key", "settled"), [("live", False), ("test", True)])
def test_an_edit_follows_settings_only_under_the_same_key(fork, key, settled):
    block = "  host: db.example.com\n  pool: [1, 2, 3]\n  debug: false\n  name: main-db\n  mode: read-write\n"
    base = {"a.yaml": f"test:\n{block}last: 1\n", "b.yaml": "first: 1\n"}
    moved = {"a.yaml": "last: 1\n", "b.yaml": f"first: 1\n{key}:\n{block}"}
    fork.build(base, {"a.yaml": base["a.yaml"].replace("false", "true")}, moved)
    result = fork.plan()
    assert "moved-code" in rules(result, "a.yaml")
    assert ("a.yaml" not in result.questions) == settled
