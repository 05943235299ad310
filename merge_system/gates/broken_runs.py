"""The runs that never pass, whatever their parser says."""

import signal

from msgspec.structs import replace

from merge_system.gates.output import Output, Parse, Problem, Reading
from merge_system.text.display import excerpt

# What shells return for a command that they cannot start.
_NOT_STARTED = {126: "the command cannot be executed", 127: "the command was not found"}
# A shell returns 128 plus the signal that ended its command. Tools that return their count of errors look alike.
_FATAL = {"SIGILL", "SIGABRT", "SIGBUS", "SIGFPE", "SIGKILL", "SIGSEGV", "SIGTERM"}
_CRASHES = {status: item.name for item in signal.Signals if item.name in _FATAL for status in (-item, 128 + item)}


def _last_lines(text: str) -> str:
    lines = [line for line in text[-2000:].splitlines() if line.strip()]
    return excerpt(*(line.encode() for line in lines[-2:]), width=200) if lines else "nothing"


def _why_unread(text: str) -> str:
    if not text.strip():
        return "printed nothing"
    return f"the parser can read no error in {_last_lines(text)}"


def read_output(parse: Parse, output: Output) -> Reading:
    status = output.status
    if status in _NOT_STARTED:
        return Reading(broken=f"{_NOT_STARTED[status]}: {_last_lines(output.text)}")
    if status in _CRASHES:
        return Reading(broken=f"it crashed, with {_CRASHES[status]}")
    try:
        reading = parse(output)
        if not isinstance(reading, Reading):
            raise TypeError(f"it gave {reading!r}, not a Reading")
        reading = replace(reading, problems=tuple(reading.problems), passed=tuple(reading.passed))
        if others := [item for item in reading.problems if not isinstance(item, Problem)]:
            raise TypeError(f"it gave {others[0]!r}, not a Problem")
    except (Exception, SystemExit) as error:
        return Reading(broken=f"its parser crashed: {error!r}")
    if reading.broken:
        return reading
    if status and not reading.problems:
        return replace(reading, broken=f"it failed with status {status}, and {_why_unread(output.text)}")
    if reading.tests_run == 0:
        return replace(reading, broken="it stopped before any test ran" if reading.problems else "it ran no test")
    if status and all(problem.is_warning for problem in reading.problems):
        # As with --max-warnings: the warnings are what failed it.
        return replace(reading, problems=tuple(replace(problem, is_warning=False) for problem in reading.problems))
    return reading
