"""gcc, g++ and clang with their linkers, alone or under make, CMake or ninja; and `-fdiagnostics-format=json`."""

import re
from collections.abc import Iterator

from merge_system.plugin import Output, Problem, Reading, parser

_DIAGNOSTIC = re.compile(
    r"(?:(?P<where>\S.*?)(?::(?P<line>\d+)(?::\d+)?)?: )??"
    r"(?P<level>(?:fatal )?error|Error|warning|note|sorry, unimplemented): (?P<message>.*)"
)
_OPTION = re.compile(r" \[(-[Wf][^\] ]*)\]$")
# GNU ld and Apple's do not say "error". Only the words after the place count: temporary names and offsets change.
_UNLINKED = re.compile(r"(?:undefined reference to|multiple definition of) [`'‘][^'’]*['’]|relocation truncated to fit")  # noqa: RUF001
_APPLE_UNLINKED = re.compile(r'  (".*"), referenced from:')
_LINKER = re.compile(r"(?:\S*[/-])?ld(?:\.\w+)?: (?!.*(?:in function|[Ww]arning:|NOTE:|more undefined ref))(.*)")
_LINK_FAILED = re.compile(r"ld returned \d+ exit status|linker command failed")
_TEMPORARY = re.compile(r"(?:\bcc\w{6}|-[0-9a-f]{6})(?=\.[os]\b)")
_MAKE_FAILED = re.compile(r"g?make(?:\[(\d+)\])?: \*\*\* \[(.*)\] ")
_OBJECT = re.compile(r"\.(?:o|obj|lo)$")
_STOPS = {
    r"^\S.*internal compiler error|^PLEASE submit a bug report": "the compiler crashed",
    r"^compilation terminated due to|^fatal error: too many errors": "the compiler stopped at its limit of errors",
    r'^(?:\S.*: )?fatal error: |"kind": "fatal error"': "a fatal error hid the rest of a file",
    r"^g?make(?:\[\d+\])?: \*\*\* No |^\S+ \*\*\* .*Stop\.$|^ninja: error|^CMake Error": "the build's own rules failed",
    r"^ninja: build stopped: (?!cannot make progress)": "ninja stopped at its first failure; give it -k 0",
}


# Unless make keeps going, an old error hides every file that comes after it.
@parser(stage="build", env={"MAKEFLAGS": "-k"}, stops_at_errors=True)
def parse(output: Output) -> Reading:
    lines = output.text.split("\n")
    read = list(map(_from_line, lines))
    problems = [*filter(None, read), *_from_json(lines)]
    return Reading(problems, broken=_why_broken(output, problems) or _unread_step(lines, read))


def _from_line(line: str) -> Problem | None:
    if apple := _APPLE_UNLINKED.match(line):
        return Problem(f"undefined reference to {apple[1]}", code="link")
    if line.startswith((" ", '[{"')) or _LINK_FAILED.search(line):
        return None
    if unlinked := _UNLINKED.search(line):
        return Problem(unlinked[0], code="link")
    if found := _DIAGNOSTIC.match(line):
        if found["level"] == "note":
            return None
        message = _TEMPORARY.sub("", found["message"])
        code = ""
        if option := _OPTION.search(message):
            message, code = message[: option.start()], option[1]
        # Without a line, what stands in front is a program's name.
        path, number = (found["where"], int(found["line"])) if found["line"] else ("", None)
        return Problem(message, path, number, code, is_warning=found["level"] == "warning")
    if linker := _LINKER.match(line):
        return Problem(_TEMPORARY.sub("", linker[1]), code="link")
    return None


def _from_json(lines: list[str]) -> Iterator[Problem]:
    # Every line of ninja's and CMake's progress starts with a bracket too.
    for value in Output("\n".join(line for line in lines if line.startswith('[{"'))).json():
        for item in value if isinstance(value, list) else ():
            if isinstance(item, dict) and item.get("kind", "note") != "note":
                place = item["locations"][0]["caret"] if item["locations"] else {}
                path, code, is_warning = place.get("file", ""), item.get("option", ""), item["kind"] == "warning"
                yield Problem(item["message"], path, place.get("line"), code, is_warning=is_warning)


def _why_broken(output: Output, problems: list[Problem]) -> str:
    if reason := output.first_sign(_STOPS):
        return reason
    if damage := output.damaged_json("kind"):
        return damage
    if _LINK_FAILED.search(output.text) and all(problem.path or problem.is_warning for problem in problems):
        return "the linker failed, and the parser cannot read why"
    if output.status and problems and all(problem.is_warning for problem in problems):
        return "the build failed, and the parser can read only warnings"
    if re.search(f"(?m)^{_MAKE_FAILED.pattern}", output.text) and "not remade because of errors" not in output.text:
        return "make stopped at its first failure; give it -k"
    return ""


def _unread_step(lines: list[str], read: list[Problem | None]) -> str:
    """A step that failed without a compiler's or linker's error, such as a code generator."""
    has_error, depth, ninja_step = False, -1, ""
    # The added line closes ninja's last step.
    for line, problem in zip([*lines, "FAILED: "], [*read, None], strict=True):
        if problem and not problem.is_warning:
            has_error = True
        elif line.startswith("FAILED: "):
            # ninja names a step before its output, and make after it.
            if ninja_step and not has_error:
                return f"{ninja_step} failed, and the parser can read no error for it"
            has_error, ninja_step = False, line.removeprefix("FAILED: ").strip()
        elif failed := _MAKE_FAILED.match(line):
            level, target = int(failed[1] or 0), failed[2].rpartition(": ")[2]
            # An outer make repeats an inner one's failure, and parallel compilers' errors come in any order.
            is_repeat = level < depth and line.endswith("Error 2")
            if not (has_error or is_repeat or _OBJECT.search(target)):
                return f"{target} failed, and the parser can read no error for it"
            has_error, depth = False, max(level, depth)
    return ""
