"""For plug-in authors: testing a parser against a tool's recorded output."""

from collections.abc import Iterable
from pathlib import Path

from merge_system.gates.broken_runs import read_output
from merge_system.gates.output import Output, Parse, Reading, plain_text
from merge_system.gates.parsers import load_parser


def read_recording(
    parser: Parse | str, recording: Path, *, status: int, reports: Iterable[Path] = (), pattern: str = ""
) -> Reading:
    """What a gate would make of a file saved with `tool > recording 2>&1`, where the tool ended with `status`.

    Given a name, the parser is found through its entry point. As in a gate, `broken` is set for any run that
    must not pass, such as a failure in which the parser finds no problem.
    """
    output = Output(plain_text(recording.read_bytes()), status, [path.read_bytes() for path in reports], pattern)
    return read_output(load_parser(parser) if isinstance(parser, str) else parser, output)
