import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from support import ROOT

from merge_system.config.settings import ConfigSource, Gate, Retention
from merge_system.errors import InvalidDocument
from merge_system.onboard.form import GateRow, LineRow, LockRow, ModelRow, PathRow
from merge_system.onboard.open_config import OpenConfig
from merge_system.onboard.project import Project
from merge_system.onboard.suggestions import Suggestions

CASES = ROOT / "fixtures" / "configs"
LAYOUTS = [path.read_text() for path in sorted(CASES.glob("*.yaml"))]
TEXTS = st.sampled_from(["on", "no", "010", "1:30", "1e3", "~", "null", "a: b", "a #b", "a,b", "a?", "*a", "é\u202e"])


@pytest.fixture(scope="module")
def open_config(tmp_path_factory):
    path = tmp_path_factory.mktemp("edit") / "config.yaml"

    def opened(text):
        path.write_bytes(text.encode())
        return OpenConfig(Project(path.parent, {}, None), Suggestions(), path, "config", afresh=False)

    return opened


def save(config, **changes):
    draft = config.drafter.draft(replace(config.form, **changes))
    assert draft.errors == []
    return config.text(draft)


def parse(text):
    return ConfigSource("config", text.encode()).parse()


def gate_fields_of(row):
    return row.name, row.command.strip(), row.parser, row.link, row.setup


def edited_rows(data, rows, fields, new):
    """Some of the rows, some with another value in a field, and perhaps a new one."""
    edited = []
    for row in rows:
        action = data.draw(st.sampled_from(["keep", "remove", *fields]))
        if action == "keep":
            edited.append(row)
        elif action != "remove":
            edited.append(replace(row, **{action: data.draw(fields[action])}))
    return (*edited, *data.draw(st.lists(new, max_size=1)))


@settings(max_examples=25)
@given(st.sampled_from(LAYOUTS), st.sampled_from(["\n", "\r\n"]), st.sampled_from(["", "\ufeff"]), st.data())
def test_any_edit_reads_back_and_leaves_the_rest(open_config, layout, newline, mark, data):
    before = mark + layout.replace("\n", newline)
    config = open_config(before)
    assert save(config) == before

    form, old = config.form, parse(before)
    links = st.lists(st.sampled_from([".venv", "no", "b"]), max_size=3).map(", ".join)
    gate_fields = {"command": TEXTS, "setup": TEXTS | st.just(""), "link": links, "on": st.just(False)}
    gates = edited_rows(data, form.gates, gate_fields, st.builds(GateRow, name=TEXTS, command=TEXTS))
    locks = edited_rows(data, form.locks, {"command": TEXTS}, st.builds(LockRow, match=TEXTS, command=TEXTS))
    paths = edited_rows(data, form.sensitive, {"pattern": TEXTS}, st.builds(PathRow, TEXTS))
    lines = edited_rows(data, form.lines, {"path": TEXTS, "line": TEXTS}, st.builds(LineRow, TEXTS, TEXTS))
    model = data.draw(st.sampled_from([form.model, ModelRow(), ModelRow("openai", "010")]))
    upstream = data.draw(st.sampled_from([form.upstream, None, "on"]))
    after = save(config, upstream=upstream, gates=gates, locks=locks, sensitive=paths, lines=lines, model=model)

    shown = open_config(after).form
    assert [gate_fields_of(row) for row in shown.gates] == [gate_fields_of(row) for row in gates if row.on]
    assert [(row.match, row.command) for row in shown.locks] == [(row.match, row.command) for row in locks]
    assert [row.pattern for row in shown.sensitive] == [row.pattern for row in paths]
    assert {(row.path, row.line) for row in shown.lines} == {(row.path, row.line) for row in lines}
    assert (shown.upstream, shown.model) == (upstream, model)
    new = parse(after)
    assert (new.paths, new.regenerate, new.policy) == (old.paths, old.regenerate, old.policy)
    assert after.startswith(mark)
    assert "\n" not in after.replace(newline, "")
    for line in before.splitlines():
        if "stays" in line:
            assert line in after.splitlines()


def test_an_edit_changes_only_its_own_characters(open_config):
    before = (CASES / "commented.yaml").read_text()
    config = open_config(before)
    types, tests, script, slow = config.form.gates
    gates = (
        replace(types, command="mypy src"),
        replace(tests, name="no", link="node_modules, .venv"),
        replace(script, command="make\nmake lint"),
        replace(slow, on=False),
        GateRow(name="on", command="make it"),
    )
    assert save(config, gates=gates) == (
        before.replace("'mypy .'", "'mypy src'")
        .replace("name:   tests", 'name:   "no"')
        .replace("# big\n", '# big\n          - ".venv"\n')
        .replace("make check", "make lint")
        .replace("- name: slow\n      command", "# - name: slow\n    #   command")
        .replace("# nightly\n", '# nightly\n    - name: "on"\n      command: "make it"\n')
    )


def test_an_alias_keeps_its_value_when_its_anchor_is_edited_or_removed(open_config):
    config = open_config((CASES / "anchors.yaml").read_text())
    first, second = config.form.gates
    after = save(config, gates=(replace(first, command="true"), second))
    assert [gate.command for gate in parse(after).gates] == ["true", "make check"]
    assert "env: *env" in after
    assert parse(save(config, gates=(second,))).gates == (Gate("b", "make check", link=(".venv",), env=("TZ=010",)),)


def test_a_rule_keeps_its_patterns_when_its_line_moves(open_config):
    config = open_config("config_retention: [{path: a, lines: x, patterns: [y]}]")
    moved = save(config, lines=(replace(config.form.lines[0], path="b"),))
    assert parse(moved).config_retention == (Retention("a", (), ("y",)), Retention("b", ("x",)))


def test_line_ends_that_cannot_be_kept_are_refused(open_config):
    with pytest.raises(InvalidDocument, match="LF or CRLF"):
        open_config("sensitive:\r  paths:\r  - a\r")
