import json
import re
from collections import Counter
from urllib.parse import unquote_to_bytes

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support import clean, conflicted, gated, lines

from merge_system.history.audit.findings import Audit, NotChecked
from merge_system.report import github_actions, markdown, sarif, snippets
from merge_system.report.audit import render_audit
from merge_system.report.outline import Cause, File, FindingItem, Gap, Group, Outline, Place
from merge_system.text.display import one_line
from merge_system.text.draft import Region

MARKUP = "<img src=x onerror=alert(1)> [a](b) ``` | @octocat fixes #1 ##[error]x \x1b[31m\u202e"
NAME = "::error::a,b%0A<b>`@octocat #1 ##[group]\x1b[2J\u202e\udcff\n.txt"
UNSAFE = re.compile("[\x1b\u202e]")


@pytest.fixture(autouse=True)
def outside_actions(monkeypatch):
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def look(browser, out):
    """Opens report.html with everything unfolded. It may ask for nothing but itself."""
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))

    def open_report():
        page.goto((out / "report.html").as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(item => item.open = true)")
        return page

    yield open_report
    page.close()
    assert set(requests) == {(out / "report.html").as_uri()}


def read(out, suffix):
    return (out / f"report.{suffix}").read_text(encoding="utf-8")


def results(out):
    log = json.loads(read(out, "sarif"))
    (run,) = log["runs"]
    assert log["version"] == "2.1.0" and log["$schema"]
    rules = {rule["id"]: rule for rule in run["tool"]["driver"]["rules"]}
    for result in run["results"]:
        assert all(rules[result["ruleId"]][key]["text"] for key in ("shortDescription", "fullDescription", "help"))
        assert result["message"]["text"] and result["partialFingerprints"]["primaryLocationLineHash"]
        assert re.fullmatch(r"[\w./%~-]+", uri(result), re.ASCII)
        assert result["locations"][0]["physicalLocation"]["region"]["startLine"] >= 1
    return run["results"]


def uri(result):
    return result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]


def lossy(fork):
    clean(fork).merge_by_hand({"app.py": lines("app", l12="upstream_clean = 1")})
    return fork


def marked_up(fork):
    fork.build({NAME: "a\n"}, {}, {})
    fork.commit_upstream({NAME: f"theirs {MARKUP}\n".encode() + b"\xff\n"}, MARKUP)
    fork.commit({NAME: f"::warning::ours </pre>{MARKUP}\n"}, MARKUP)
    return fork


def view_of(**fields):
    return Outline(title="Merge", commits={}, tone="bad", verdict="Vetoed", summary="", **fields)


def veto(path, message, number=0):
    return Cause("", [FindingItem(f"{number:010}", "gates", "veto", Place(path), one_line(message), one_line(message))])


def assert_only_text(body):
    """What GitHub would link is looked for outside code, as GitHub does."""
    for token in MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(body):
        if token.type == "html_block":
            assert re.fullmatch(r"<details><summary>[\w ,()]+</summary>\n|</details>\n", token.content)
        for child in token.children or ():
            assert child.type in ("text", "code_inline", "strong_open", "strong_close", "em_open", "em_close")
            assert child.type != "text" or not re.search(r"[@#<`$|]|://|www\.|(?i:gh-\d)|:\w+:", child.content)
    assert not re.search(r"(?i)fixes:? #\d", body)


def test_a_question_has_its_text_drops_and_commits(fork, out, look):
    assert conflicted(fork).run("upstream", "--output", out).status == 1
    page = look()
    assert page.inner_text("h1") == "Needs a decision"
    panes = [text.strip() for text in page.locator("#questions pre").all_inner_texts()]
    assert panes == ["app_6 = 6", "app_6 = 'fork'", "app_6 = 'upstream'"]
    assert all(text in page.inner_text("#questions") for text in ("Fork work", "Upstream work", "upstream's 1 line"))
    assert "passed" not in page.inner_text("#scanners tr:has-text('three_way_diff')")
    assert "app_6 = 'upstream'" in read(out, "md")
    assert [(result["ruleId"], uri(result)) for result in results(out)] == [("question", "app.py")]


def test_a_conflict_that_a_rule_settled_shows_its_result(fork, out, look):
    rest = "\n" + lines("a")
    fork.one_file("a.py", *(f"import os\n{added}{rest}" for added in ("", "import re\n", "import sys\n")))
    assert fork.run("upstream", "--output", out).status == 0
    assert sorted(look().inner_text("#merged .result pre").strip().splitlines()) == ["import re", "import sys"]


def test_each_region_gets_its_own_part_of_the_result():
    chunks = [b"a\n", Region(b"", b"f {\n}\n", b"u {\n}\n"), b"}\nb\nc\n", Region(b"x\n", b"y\n", b""), b""]
    found = snippets.outcomes_of(chunks, b"a\nf {\n}\nu {\n}\n}\nb\nc\n")
    assert list(map(b"".join, found)) == [b"f {\n}\nu {\n}\n", b""]


def test_a_full_page_says_that_text_is_left_out(fork, out, monkeypatch):
    monkeypatch.setattr(snippets, "_BUDGET", 0)
    conflicted(fork).plan("--output", out)
    assert "further text is left out" in read(out, "html")


def test_verify_reports_a_veto_and_then_its_waiver(fork, out, look):
    (found,) = lossy(fork).json("verify", "--output", out).vetoes
    assert "+fork_clean = 1" in look().inner_text("#vetoes")
    (before,) = results(out)
    assert (before["level"], before["suppressions"]) == ("error", [])
    fork.run("waive", found["id"], "--reason", "not needed")
    assert fork.run("verify", "--output", out).status == 0
    (after,) = results(out)
    assert after["suppressions"] == [{"kind": "external", "justification": "not needed"}]
    assert after["partialFingerprints"] == before["partialFingerprints"]
    assert "**Waived:** not needed" in read(out, "md")


def test_an_audit_has_every_format(fork, out, look):
    assert lossy(fork).run("audit", "--output", out).status == 1
    assert "Sync by hand" in look().inner_text("#vetoes")
    assert "1 customisation lost" in read(out, "md")
    assert [uri(result) for result in results(out)] == ["app.py"]


def test_what_was_not_checked_is_not_shown_as_passed(fork, out):
    clean(fork, gated({"name": "tests", "command": "true"})).plan("--no-gates", "--output", out)
    assert "`gates`: 1 unchecked" in read(out, "md")
    assert "Unchecked by gates" in read(out, "sarif")
    fork.run("audit", "--output", out)
    assert "Nothing was checked" in read(out, "html")


def test_an_audit_that_could_not_check_does_not_end_in_an_all_clear():
    found = Audit("a" * 40, "b" * 40, 1, 0, (), [NotChecked("c" * 40, "a scanner failed")])
    assert "1 sync could not be checked" in render_audit(found, everything=False, patches=False, folder=None)


@pytest.mark.parametrize("command", ["verify", "audit"])
def test_a_patch_goes_with_its_finding(fork, out, command):
    lossy(fork).run(command, "--output", out)
    (patch,) = (out / "patches").iterdir()
    patch.with_name("mine.patch").touch()
    fork.git("reset", "--hard", "HEAD^")
    fork.merge_by_hand({})
    assert fork.run(command, "--output", out).status == 0
    assert [path.name for path in (out / "patches").iterdir()] == ["mine.patch"]


def test_a_failed_gate_has_a_location_and_links_to_its_log(fork, out, look):
    clean(fork, gated({"name": "tests", "command": "! grep upstream_clean app.py"})).plan("--gates", "--output", out)
    assert [result["ruleId"] for result in results(out)] == ["gates"]
    assert (out / look().locator("#logs a").first.get_attribute("href")).is_file()


def test_nothing_to_merge_still_gives_reports(fork, out):
    clean(fork).run("upstream")
    fork.run("upstream", "--output", out)
    assert "Already up to date" in read(out, "md") and results(out) == []


def test_repository_text_stays_text(fork, out, look):
    marked_up(fork).plan("--output", out)
    page = look()
    assert page.locator("img, script, .path b").count() == 0
    assert one_line(NAME) in page.inner_text("#questions") and one_line(MARKUP) in page.inner_text(".upstream pre")
    assert not any(UNSAFE.search(read(out, suffix)) for suffix in ("html", "md", "sarif", "json"))
    assert_only_text(read(out, "md"))
    assert unquote_to_bytes(uri(results(out)[0])) == NAME.encode(errors="surrogateescape")


def test_any_text_stays_text_in_markdown():
    pieces = ["`", "``", " ", "a", "@a", "#1", "GH-1", "fixes ", "<b>", "[a](b)", "![", "\\", "|", "*", "\n", "(", ":"]
    texts = st.lists(st.sampled_from([*pieces, "www.a.io", "http://a.io", "&lt;", "~~", "\xa0"])).map("".join)

    @given(texts, texts)
    def check(path, message):
        assert_only_text(markdown.render_markdown(view_of(vetoes=[veto(path, message)] * 2, remarks=[message])))

    check()


@pytest.mark.parametrize("name", ["a", "`" * 4000, "😀/" * 2000, "fix #1 " * 500], ids=len)
def test_markdown_fits_and_says_what_it_cut(name):
    file = File(Place(name), 0.5, "", name, evidence=name)
    view = view_of(
        ref=name,
        vetoes=[veto(name, name, number) for number in range(3000)],
        questions=[Group("", [file], 0.5, "")] * 3000,
        unchecked=[Gap("too large", ["gates"], ["big.bin"])],
        remarks=[name] * 100,
    )
    body = markdown.render_markdown(view)
    assert 45_000 < len(body.encode()) <= markdown.MAX_BYTES
    assert body.count("of 3,000 left out") == 2 and "big.bin" in body
    assert_only_text(body)


def test_sarif_and_annotations_keep_to_their_limits():
    view = view_of(vetoes=[veto("", "see [a](1) {0}", number) for number in range(sarif.MAX_RESULTS + 7)])
    (run,) = json.loads(sarif.render_sarif(view))["runs"]
    assert len(run["results"]) == sarif.MAX_RESULTS and "7 more results" in str(run["invocations"])
    assert run["results"][0]["message"]["text"].startswith(r"see \[a\](1) {{0}}")


def test_annotations_are_the_ten_that_matter_and_a_count():
    large = Cause("one commit", [veto("a", "lost", number).items[0] for number in range(30)])
    view = view_of(
        vetoes=[large, veto("b", "lost")],
        warnings=[veto("warned", "odd")] * 12,
        questions=[Group("", [File(Place("asked"), 0.5, "", "a conflict")], 0.5, "")],
        unchecked=[Gap("too large", ["gates"], [])] * 11,
    )
    found = github_actions.annotations(view)
    assert Counter(line.split()[0] for line in found) == {"::error": 10, "::warning": 10, "::notice": 10}
    assert found[1].startswith("::error file=b,") and found[10].startswith("::warning file=asked,")
    assert "31 vetoes, 1 question, 12 warnings" in found[20]


@pytest.mark.parametrize("command", ["verify", "audit"])
def test_findings_become_annotations_under_actions_only(fork, monkeypatch, command):
    assert "::" not in lossy(fork).json(command).err
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    result = fork.json(command)
    assert re.fullmatch(rf"::error file=app.py,(line=1,)?title=merge%3A .*{result.vetoes[0]['id']}::.+\n", result.err)


@pytest.mark.parametrize("options", [("--diff", "--all"), ("--json",)])
def test_repository_text_is_no_workflow_command(fork, monkeypatch, options):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    result = marked_up(fork).run("upstream", "--dry-run", *options)
    assert "##[" not in result.out and not re.search(r"(?m)^\s*::", result.out)
    assert result.err.startswith("::warning file=%3A%3Aerror%3A%3Aa%2Cb%250A<b>")
    assert all(line.startswith(("::warning file=", "::notice title=")) for line in result.err.splitlines())
    assert "--json" not in options or result.questions == {NAME}


def test_colours_and_odd_spaces_hide_no_command(monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    assert github_actions.inert("a::b\n \x1b[1m\xa0::x::") == "a::b\n \x1b[1m\xa0:\\:x::"


def test_slow_imports_wait_until_they_are_needed(fork, out):
    conflicted(fork)
    env = {"PYTHONPROFILEIMPORTTIME": "1", "GITHUB_ACTIONS": "true"}
    assert not re.findall(
        r"\| +(jinja2|rich|yaml|pygments|flask)$", fork.spawn("upstream", "--dry-run", **env).err, re.M
    )
    assert "jinja2" in fork.spawn("upstream", "--dry-run", "--output", out, **env).err
