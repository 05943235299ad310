"""Lets merge's gates read flake8."""

import re

from merge_system.plugin import Output, Problem, Reading

ERROR = re.compile(r"^(.+?):(\d+):\d+: ([A-Z]+\d+) (.*)", re.MULTILINE)


def parse(output: Output) -> Reading:
    problems = [Problem(message, path, int(line), code) for path, line, code, message in ERROR.findall(output.text)]
    if any(problem.code == "E902" for problem in problems):
        # Were this just an old error, a misspelt folder would pass every merge.
        return Reading(problems, broken="flake8 could not read a file")
    return Reading(problems)
