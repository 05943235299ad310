"""Time `merge --help` and `merge file` on a small file, against a bare start of this Python."""

import statistics
import sys
import tempfile
from pathlib import Path

from speed import timed

BASE = "import a\n\n\ndef one():\n    return 1\n\n\ndef two():\n    return 2\n"
FILES = {
    "base": BASE,
    "fork": BASE.replace("import a\n", "import a\nimport b\n"),
    "clean": BASE.replace("return 2", "return 3"),
    "conflicting": BASE.replace("import a\n", "import a\nimport c\n"),
}
COMMANDS = {
    "python": [sys.executable, "-c", "pass"],
    "--help": ["merge", "--help"],
    **{
        f"file, {name}": ["merge", "file", "base", "fork", name, "a.py", "--stdout"]
        for name in ("clean", "conflicting")
    },
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).write_text(text)
        turns = [[timed(command, folder) for command in COMMANDS.values()] for _ in range(15)]
    medians = [statistics.median(times) for times in zip(*turns, strict=True)]
    for name, median in zip(COMMANDS, medians, strict=True):
        print(f"{name:<20}{median * 1000:6.0f} ms {median / medians[0]:6.1f}x")
