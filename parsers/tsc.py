"""The TypeScript compiler: plain, `--pretty` and `-b`."""

import re

from merge_system.plugin import Output, Problem, Reading
from merge_system.text.display import count

# The indented lines under an error explain it, and may be all that tells it from another.
_ENTRY = re.compile(
    r"^(?!\d+ )(?:(?P<path>\S.*?)(?:\((?P<line>\d+),\d+\):|:(?P<pretty_line>\d+):\d+ -) |\S+:? |)"
    r"error (?P<code>TS\d+): (?P<message>.*(?:\n  .*)*)",
    re.MULTILINE,
)
_SUMMARY = re.compile(r"^Found (\d+) errors?\b", re.MULTILINE)
_CRASH = re.compile(r"^(?:\w*Error: .*\n +at |FATAL ERROR: |panic: )", re.MULTILINE)
# After a syntax error tsc checks no types. These codes come from its scanner and parser.
_SYNTAX = re.compile(
    r"TS(?:100[2357]|101[012]|1068|1109|1110|112[14-9]|113[0-24-9]|114[0-6]|116[01]|118[015]|1351|138[12]|143[4-9]"
    r"|144[0-3]|1472|1490|2657|2809|1700[28]|1701[45])"
)
# Other syntax errors share these ranges with the checker's grammar errors; the common ones of those are left out.
_MAYBE_SYNTAX = re.compile(
    r"TS(?!1(?:117|149|192|20[258]|2[34][0189]|259|261|272|28[67]|29[45]|308|323|343|36[12]|37[158]|479|48[45])$)"
    r"(?:1\d{3}|8\d{3}|17\d{3})"
)


def parse(output: Output) -> Reading:
    problems = [_problem(entry) for entry in _ENTRY.finditer(output.text)]
    return Reading(problems, broken=_why_broken(output.text, problems))


def _problem(entry: re.Match[str]) -> Problem:
    line = entry["line"] or entry["pretty_line"]
    return Problem(" ".join(entry["message"].split()), entry["path"] or "", int(line) if line else None, entry["code"])


def _why_broken(text: str, problems: list[Problem]) -> str:
    if _CRASH.search(text):
        return "tsc crashed"
    for problem in problems:
        if not problem.path or problem.path.endswith(".json"):
            return f"tsc may check no types after {problem.code}, an error in the project's set-up"
    codes = {problem.code for problem in problems}
    if any(map(_SYNTAX.fullmatch, codes)) or (codes and all(map(_MAYBE_SYNTAX.fullmatch, codes))):
        return "tsc checks no types while there is a syntax error"
    if re.search(r"Skipping build of project .* because its dependency", text):
        return "tsc skipped a project whose dependency has errors"
    # Of several commands, some may print no summary.
    if (stated := sum(map(int, _SUMMARY.findall(text)))) > len(problems):
        return f"tsc counted {count(stated, 'error')}, and the parser read {len(problems)}"
    return ""
