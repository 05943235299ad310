import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, clean, configured, conflicted

from merge_system.config.settings import CONFIG_PATH, Config, ConfigSource
from merge_system.errors import InvalidDocument
from merge_system.text.patterns import matcher


def parse(text):
    return ConfigSource(content=text if isinstance(text, bytes) else text.encode()).parse()


def test_the_example_loads_and_shows_the_true_defaults():
    config = parse((ROOT / "config.example.yaml").read_bytes())
    assert config.config_retention[0].lines == ("ENV CORP_MODE=1",)
    assert config.risk == Config().risk


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("risk: {}\nsensitve:\n  paths: []", "line 2: unknown key 'sensitve'. Did you mean 'sensitive'?"),
        ("paths:\n  - match: a\n    anser: fork", "line 3: unknown key 'anser'. Did you mean 'answer'?"),
        ("paths:\n  - {match: a, answer: frok}", "line 2: 'frok' is not allowed here. Did you mean 'fork'?"),
        ("paths: []\npaths: []", "line 2: 'paths' is given twice"),
        ("paths:\n  - answer: fork", "line 2: 'match' is missing"),
        ("config_retention:\n  - {path: a, patterns: ['(']}", "line 2: '(' is not a regular expression"),
        ("policy:\n  deny_content:\n  - reason: x\n    pattern: a(", "See `policy.deny_content.pattern`"),
        ("binary:\n  paths:\n  - a\n  - b\\", "line 4: 'b\\' is not a path pattern"),
        ("binary: {paths: [app/[id]/]}", "Put a path that holds brackets in quotes"),
        ("risk:\n  weights: {size: 0.9}", "must add up to 1"),
        ("risk:\n  thresholds: {auto_risky: high}", "expected a number"),
        ("version: 2", "not allowed here"),
        ("paths: [", "not valid"),
        (b"paths: [caf\xe9]", "not valid UTF-8"),
        ("- " * 100_000, "nested more than"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named(text, expected):
    with pytest.raises(InvalidDocument) as error:
        parse(text)
    assert expected in str(error.value)


def test_a_config_reads_the_same_however_it_was_saved():
    text = "paths:\n  - match: no\n    answer: fork-file\nconfig_retention:\n  - path: a\n    lines: 1.10\n"
    config = parse(text)
    assert (config.paths[0].match, config.config_retention[0].lines) == ("no", ("1.10",))
    assert parse("\ufeff" + text.replace("\n", "\r\n")) == config
    assert parse(text.encode("utf-16")) == config
    assert parse(text.replace("answer: fork-file", "Answer: FORK-FILE")) == config
    assert parse("# nothing yet\n") == Config()


@pytest.mark.parametrize(
    ("pattern", "selected", "others"),
    [
        ("app/[post-id]/", "app/[post-id]/page.tsx", "app/p/page.tsx"),
        ("app/[page-id]/**", "app/[page-id]/a/b.ts", "app/f/b.ts"),
        ("app/[id]/", "app/[id]/page.tsx", "app/i/page.tsx app/d/page.tsx app/[slug]/page.tsx"),
        ("pages/[slug].vue", "pages/[slug].vue", "pages/s.vue"),
        ("[...slug]/", "app/[...slug]/page.tsx", "app/s/page.tsx app/[[...slug]]/page.tsx"),
        ("**/[[...slug]]/*.[jt]sx", "a/[[...slug]]/b.jsx a/[[...slug]]/b.tsx", "a/s]/b.tsx a/[[...slug]]/b.css"),
        ("routes/[[lang]]/[id=integer]", "routes/[[lang]]/[id=integer]/+page.svelte", "routes/[[lang]]/i"),
        ("user-[post-id].vue", "user-[post-id].vue", "user-p.vue"),
        ("*.[ch]", "a.c src/a.h", "a.o"),
        ("[Mm]akefile", "Makefile makefile", "Rakefile"),
        ("shard/[abc]/", "shard/a/x shard/[abc]/x", "shard/d/x"),
        ("v/[a-z0-9_]/", "v/q/x v/7/x v/_/x", "v/Q/x"),
        ("a[!_]b", "axb", "a_b a/b"),
        ("[[:digit:]]*.sql", "1-init.sql", "init.sql"),
        ("[]-]x", "]x -x", "ax"),
        ("form[].php", "form[].php", "form.php"),
        (r"app/\[ab\]/", "app/[ab]/x", "app/a/x"),
        ("app/ !app/[id]/", "app/i/x", "app/[id]/x"),
    ],
)
def test_brackets_are_a_name_or_a_class(pattern, selected, others):
    paths = selected.split() + others.split()
    assert list(filter(matcher(tuple(pattern.split())), paths)) == selected.split()


@given(st.text("[]!^-:\\/*?.az09&|~# ", max_size=10))
@settings(max_examples=2000)
def test_any_path_pattern_works_or_is_refused_by_name(pattern):
    try:
        selects = matcher((pattern,))
    except ValueError as error:
        assert f"'{pattern}' is not a path pattern" in str(error)
    else:
        assert bool(selects("a/z")) == bool(matcher(("!other", pattern))("a/z"))


PATH_SETTINGS = {
    "sensitive.paths": "sensitive: {paths: [a, PATTERN]}",
    "excluded.paths": "excluded: {paths: PATTERN}",
    "binary.paths": "binary: {paths: PATTERN}",
    "config_retention.path": "config_retention: [{path: PATTERN}]",
    "paths.match": "paths: [{match: PATTERN, answer: fork}]",
    "rewrites.paths": "rewrites: [{old: a, paths: PATTERN}]",
    "lock_files.match": "lock_files: [{match: PATTERN, command: make}]",
    "gates.tests": "gates: [{name: a, command: make, tests: PATTERN}]",
    "scars.declared.path": "scars: {declared: [{path: PATTERN}]}",
    "features.paths": "features: [{name: a, paths: PATTERN}]",
    "policy.deny_paths": "policy: {allow_paths: a, deny_paths: PATTERN}",
    "policy.trust.match": "policy: {trust: [{match: PATTERN, level: L1}]}",
}


@pytest.mark.parametrize("setting", PATH_SETTINGS)
def test_each_setting_takes_a_route_and_is_named_for_a_bad_pattern(setting):
    assert parse(PATH_SETTINGS[setting].replace("PATTERN", "'app/[post-id]/'")) != Config()
    with pytest.raises(InvalidDocument, match=f"the range 9-0 runs backwards.*`{setting}`"):
        parse(PATH_SETTINGS[setting].replace("PATTERN", "'v[9-0]/'"))


def test_a_standing_answer_for_a_route_answers_no_other_folder(fork):
    names = ["app/[id]/page.tsx", "app/d/page.tsx"]
    base, ours, theirs = (dict.fromkeys(names, f"export const size = '{size}';\n") for size in "sml")
    fork.build(base, ours | configured(paths=[{"match": "app/[id]/", "answer": "fork"}]), theirs)
    assert fork.plan().questions == {"app/d/page.tsx"}


def test_upstream_cannot_bring_its_own_rules(fork):
    conflicted(fork, theirs={CONFIG_PATH: "paths: [{match: '*', answer: upstream-file}]"})
    assert fork.json("upstream").questions == {"app.py", CONFIG_PATH}
    assert fork.json("resume", "--accept-recommended").questions == {"app.py", CONFIG_PATH}


def test_a_run_keeps_the_config_that_it_began_with(fork):
    clean(fork, {"a": "keep\n"}, {}, {"a": "other\n"})
    fork.write({CONFIG_PATH: "config_retention: [{path: a, lines: [keep]}]"})
    assert fork.json("upstream").vetoes
    fork.write({CONFIG_PATH: ""})
    assert fork.json("resume").vetoes
