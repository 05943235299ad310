from support import clean, lines

from merge_system.config.settings import CONFIG_PATH

FILE = "FROM registry.corp/base\n" + lines("RUN x") + "ENV CORP=1\n"
CONFIG = "config_retention: [{path: Dockerfile, lines: [ENV CORP=1], patterns: ['^FROM registry\\.corp/']}]"


def plan(fork, theirs):
    return clean(fork, {"Dockerfile": FILE}, {CONFIG_PATH: CONFIG}, theirs).plan()


def test_the_report_says_how_many_declared_lines_are_kept(fork):
    result = plan(fork, {"Dockerfile": FILE.replace("ENV CORP=1\n", "")})
    assert "1 of 2" in result.report["scanners"]["config_retention"]


def test_spacing_and_line_ends_do_not_matter(fork):
    assert plan(fork, {"Dockerfile": FILE.replace("ENV ", "  ENV  ").replace("\n", "\r\n")}).status == 0
