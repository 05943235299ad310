import pytest
from support import clean, lines

from merge_system.config.settings import CONFIG_PATH

FILE = "FROM registry.corp/base\n" + lines("RUN x") + "ENV CORP=1\n"
CONFIG = "config_retention: [{path: Dockerfile, lines: [ENV CORP=1], patterns: ['^FROM registry\\.corp/']}]"


def plan(fork, theirs, config=CONFIG):
    return clean(fork, {"Dockerfile": FILE}, {CONFIG_PATH: config}, theirs).plan()


@pytest.mark.parametrize(
    ("theirs", "fate", "kept"),
    [
        ({"Dockerfile": FILE.replace("ENV CORP=1\n", "")}, "gone", 1),
        ({"Dockerfile": FILE.replace("CORP=1", "CORP=10")}, "gone", 1),
        ({"Dockerfile": FILE.replace("ENV", "# ENV")}, "commented out", 1),
        ({"Dockerfile": FILE.replace("FROM", "#FROM")}, "commented out", 1),
        ({"Dockerfile": None}, "deleted", 0),
        ({"Dockerfile": None, "docker/Dockerfile": FILE}, "renamed to docker/Dockerfile", 0),
    ],
)
def test_a_declared_line_must_stay(fork, theirs, fate, kept):
    result = plan(fork, theirs)
    assert len(result.vetoes) == 2 - kept
    assert all(fate in veto["message"] and veto["path"] == "Dockerfile" for veto in result.vetoes)
    assert f"{kept} of 2" in result.report["scanners"]["config_retention"]


def test_spacing_and_line_ends_do_not_matter(fork):
    assert plan(fork, {"Dockerfile": FILE.replace("ENV ", "  ENV  ").replace("\n", "\r\n")}).status == 0


def test_a_line_that_the_fork_itself_lacks_is_a_warning(fork):
    result = plan(fork, {}, "config_retention: [{path: Dockerfile, lines: [ENV TYPO=1]}]")
    assert (result.status, len(result.warnings)) == (0, 1)


def test_a_block_comment_does_not_count_and_a_declared_comment_does(fork):
    config = "config_retention: [{path: '*.js', lines: ['sso();', '// licence']}]"
    clean(fork, {"a.js": "// licence\nsso();\n"}, {CONFIG_PATH: config}, {"a.js": "// licence\n/*\nsso();\n*/\n"})
    [veto] = fork.plan().vetoes
    assert "sso" in veto["message"]


def test_no_answer_covers_a_declared_line(fork):
    config = "config_retention: [{path: a, lines: [ours]}]\npaths: [{match: a, answer: upstream}]"
    clean(fork, {"a": "base\n"}, {"a": "ours\n", CONFIG_PATH: config}, {"a": "theirs\n"})
    assert [veto["scanner"] for veto in fork.plan().vetoes] == ["config_retention"]
