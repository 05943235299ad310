"""Each recording was made with `flake8 ... > recording 2>&1`."""

from pathlib import Path

from merge_system.plugin import Problem, Reading
from merge_system.testing import read_recording

RECORDINGS = Path(__file__).parent / "recordings"


def test_errors_are_read():
    assert read_recording("flake8", RECORDINGS / "errors.txt", status=1) == Reading(
        (
            Problem("'os' imported but unused", "./cart.py", 1, "F401"),
            Problem("undefined name 'tax'", "./cart.py", 2, "F821"),
        )
    )


def test_a_missing_file_never_passes():
    assert read_recording("flake8", RECORDINGS / "missing.txt", status=1).broken == "flake8 could not read a file"
