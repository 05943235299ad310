"""The review page's server: its guards, and what it sends."""

import http.client
import json
import sys
from urllib.parse import urlsplit

import pytest
from hypothesis import given
from hypothesis import strategies as st
from page_steps import twice
from support import clean, conflicted, lines

from merge_system.commands.open_merge import OpenMerge
from merge_system.commands.session import Session
from merge_system.decide.advised import with_advice
from merge_system.decide.decisions import Decisions, file_state
from merge_system.decide.model_advice import Advice
from merge_system.decide.review import review_plan
from merge_system.errors import MergeError
from merge_system.git.repo import open_repo
from merge_system.system.progress import quiet
from merge_system.text.editing import shown_lines
from merge_system.web.columns import Columns
from merge_system.web.file_view import file_view


def test_the_server_needs_its_token_its_host_and_its_origin(fork):
    conflicted(fork).run("upstream")
    process, url = fork.serve("ui")
    address = urlsplit(url)
    token = {"X-Token": address.query.removeprefix("token=")}

    def status(path, headers, body=None):
        connection = http.client.HTTPConnection(address.netloc)
        connection.request("POST" if body else "GET", path, body, headers)
        return connection.getresponse().status

    review = OpenMerge.of_open_run(Session(open_repo(fork.path), None, quiet)).review
    seen = {"app.py": file_state(review.plan, review.decisions, "app.py")}
    answer = json.dumps([{"type": "answer", "seen": seen, "choice": "fork"}])
    try:
        assert address.hostname == "127.0.0.1"
        assert [status(path, {}) for path in ("/", "/?token=wrong", "/?launch=", f"/?{address.query}")] == [403] * 3 + [
            200
        ]
        for headers in ({}, token | {"Origin": "http://example.test"}, token | {"Host": "example.test"}):
            assert status("/api/act", headers, answer) == 403
        assert status("/api/act", token, "{") == status("/api/act", token, '[{"type": "x"}]') == 400
        text = {"path": "../x", "show": "", "seen": "deleted ", "on_disk": "", "text": "x"}
        outside = json.dumps([{"type": "edit", "unsaved": text}])
        assert status("/api/act", token, outside) == 409
        assert fork.unmerged == {"app.py"}
        assert status("/api/act", token, answer) == 200
        assert not fork.unmerged
        assert status("/api/act", token, answer) == 409
    finally:
        process.terminate()
    # Windows has no way to ask a process to end.
    assert process.wait() == 0 or sys.platform == "win32"


def test_an_open_merge_does_not_follow_the_checkout_into_another_merge(fork):
    conflicted(fork).run("upstream")
    open_merge = OpenMerge.of_open_run(Session(open_repo(fork.path), None, quiet))
    fork.run("abort")
    fork.commit_upstream({"more.txt": "more\n"})
    fork.run("upstream")
    for action in (open_merge.refresh, open_merge.finish):
        with pytest.raises(MergeError, match="another merge"):
            action()


def test_the_rules_guess_is_not_offered_where_it_would_take_a_models_text(fork):
    fork.one_file("a.py", *(f"def f():\n    a()\n{more}" for more in ("", "    b()\n", "    c()\n")))
    plan = Session(open_repo(fork.path), None, quiet).plan("upstream", None)

    def picks(advice):
        review = review_plan(with_advice(plan, advice), Decisions())
        return file_view(review, plan.survey.blobs, "a.py", "conflicts")["worksheet"]["places"][0]["picks"]

    assert "proposal" in picks({})
    assert "proposal" not in picks({"a.py": Advice("small", (b"    c()\n    b()\n",))})


def test_without_a_run_it_says_how_to_begin(fork):
    result = clean(fork).run("ui", "--no-browser")
    assert (result.status, f"Begin with: merge -C {fork.path} REF" in result.err) == (2, True)


@pytest.mark.parametrize(("choice", "status"), [("Upstream,both", 0), ("fork,fork,fork", 2), ("fork,", 2)])
def test_the_command_line_chooses_for_each_conflict_too(fork, choice, status):
    fork.one_file("two.py", lines("two", 30), twice("fork", "fork"), twice("up", "up")).run("upstream")
    assert fork.run("answer", "two.py", choice).status == status
    assert ("two_25 = 'fork'\ntwo_25 = 'up'\n" in fork.read("two.py")) == (status == 0)


@given(
    st.lists(
        st.lists(st.sampled_from([b"%d\n" % n for n in range(6)]), max_size=30).map(b"".join), min_size=4, max_size=4
    )
)
def test_the_columns_show_every_line_of_every_version_in_order(versions):
    rows = Columns("a.txt", versions[:3], versions[3]).rows({7}, range(-200, 0))
    for column, version in (pair for pair in enumerate(versions) if pair[1]):
        cells = (row.cells[column if row.changed else 0] for row in rows)
        assert ["".join(text for text, _ in line.runs) for cell in cells for line in cell] == shown_lines(version)
