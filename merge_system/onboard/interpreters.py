"""What a Python interpreter has installed, found without running anything that a repository supplies."""

import os
import re
import subprocess
import tempfile
from pathlib import Path


def _plain(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()


def is_installed(name: str, installed: set[str] | None) -> bool:
    return installed is None or _plain(name) in installed


def installed_names(python: Path, repository: Path) -> set[str] | None:
    """Top-level modules and distributions. None where that cannot be told."""
    folders = _library_folders(python, repository)
    if folders is None:
        return None
    entries = (entry.name for folder in folders if folder.is_dir() for entry in folder.iterdir())
    return {_plain(re.sub(r"-.*|\.(?:py|so|pyd|egg)$", "", entry)) for entry in entries}


def _library_folders(python: Path, repository: Path) -> list[Path] | None:
    venv = python.parent.parent
    if (settings := venv / "pyvenv.cfg").is_file():
        if re.search(rb"include-system-site-packages\s*=\s*true", settings.read_bytes()):
            return None
        return [*venv.glob("lib*/*/site-packages"), venv / "Lib/site-packages"]
    if python.is_relative_to(repository):
        return None
    # A gate gets no PYTHONPATH, and an empty folder has no module to shadow the standard ones.
    with tempfile.TemporaryDirectory() as empty:
        command = [str(python), "-E", "-c", "import sys; print('\\n'.join(sys.path))"]
        try:
            done = subprocess.run(command, cwd=empty, stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
        except (OSError, subprocess.TimeoutExpired):
            return None
    return None if done.returncode else [Path(line) for line in os.fsdecode(done.stdout).splitlines() if line]
