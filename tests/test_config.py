import pytest
from support import ROOT, clean, conflicted

from merge_system.config import CONFIG_PATH, Config, ConfigSource
from merge_system.errors import InvalidDocument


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
