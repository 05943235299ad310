"""javac, alone or under Maven or Gradle."""

import re
from collections.abc import Iterator

from merge_system.plugin import Output, Problem, Reading, parser
from merge_system.text.display import count

_JAVAC = re.compile(r"(?:(?P<path>\S.*?\.java):(?P<line>\d+): )?(?P<level>error|warning): (?P<message>.*)")
_MAVEN = re.compile(
    r"\[(?P<level>ERROR|WARNING)\] (?P<path>\S.*?\.java):(?:\[(?P<line>\d+)(?:,\d+)?\])? (?:error: )?(?P<message>.*)"
)
_LINT = re.compile(r"\[([\w-]+)\] ")
# "cannot find symbol" names its symbol on a later line.
_SYMBOL = re.compile(r"  +symbol *: +(.*)")
_TOTAL = re.compile(r"^(?:\[INFO\] )?(\d+) errors? ?$", re.MULTILINE)
# Maven and Gradle end by repeating the errors.
_REPEAT = re.compile(
    r"^(?:\[ERROR\] Failed to execute goal|FAILURE: Build ).*?(?:^\[ERROR\] -> \[Help|^BUILD FAILED|\Z)",
    re.MULTILINE | re.DOTALL,
)
_SYNTAX = re.compile(
    r"(?:'.*|<identifier>|class, .*|\S+) expected$|illegal (?:start of|character)|reached end of file|unclosed "
    r"|not a statement|'\w+' without '|orphaned |invalid method declaration"
)
_STOPS = {
    r"^only showing the first \d+ errors|^(?:\[INFO\] )?100 errors ?$": "javac stopped at its limit; raise -Xmaxerrs",
    r"An exception has occurred in the compiler|^The system is out of resources": "javac crashed",
    r"^Usage: javac": "javac refused its arguments",
    r"^\[INFO\] .* SKIPPED$": "Maven skipped the modules after a failure",
    r"^\[ERROR\] Failed to execute goal (?!.*Compilation failure)": "Maven failed in a step other than compiling",
    r"^Execution failed for task (?!.*\n> Compilation failed)": "Gradle failed in a step other than compiling",
}


# Unless Gradle keeps going, an old error in one project hides those in the others.
@parser(stage="build", env={"GRADLE_OPTS": "-Dorg.gradle.continue=true"}, stops_at_errors=True)
def parse(output: Output) -> Reading:
    text = _REPEAT.sub("", output.text)
    problems = list(_problems(text.split("\n")))
    return Reading(problems, broken=_why_broken(output, text, problems))


def _problems(lines: list[str]) -> Iterator[Problem]:
    heads = [(index, head) for index, line in enumerate(lines) if (head := _MAVEN.match(line) or _JAVAC.match(line))]
    ends = [index for index, _ in heads[1:]] + [len(lines)]
    for (index, head), end in zip(heads, ends, strict=False):
        message, code = head["message"].strip(), ""
        if lint := _LINT.match(message):
            message, code = message[lint.end() :], lint[1]
        for following in lines[index + 1 : min(end, index + 4)]:
            if symbol := _SYMBOL.match(following):
                message += f": {symbol[1]}"
                break
        line = int(head["line"]) if head["line"] else None
        is_warning = head["level"].lower() == "warning"
        yield Problem(message, head["path"] or "", line, code, is_warning=is_warning)


def _why_broken(output: Output, text: str, problems: list[Problem]) -> str:
    if reason := output.first_sign(_STOPS):
        return reason
    errors = [problem for problem in problems if not problem.is_warning]
    if any(_SYNTAX.match(error.message) for error in errors):
        return "javac checks no types while there is a syntax error"
    if any("-Werror specified" in error.message for error in errors):
        # This one error stands for any number of warnings, and javac stops at the phase that gave them.
        return "javac stopped at a warning, because of -Werror"
    if output.status and problems and not errors:
        return "the build failed, and the parser can read only warnings"
    totals = _TOTAL.findall(text)
    if totals and (stated := sum(map(int, totals))) != len(errors):
        return f"javac counted {count(stated, 'error')}, and the parser read {len(errors)}"
    if not totals and text == output.text and any(error.path for error in errors):
        return "the output ends before the count of errors"
    return ""
