"""Gates to suggest for a Python project."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from merge_system.config.settings import Gate
from merge_system.gates.links import search_path
from merge_system.onboard.interpreters import installed_names, is_installed
from merge_system.onboard.project import Project, table
from merge_system.onboard.suggestions import SuggestedGate
from merge_system.system.programs import find_program

MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "mypy.ini", "tox.ini")

_MENTIONS = (*MANIFESTS, "Pipfile", "requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt")
_OWN_FILES = {
    "ruff": ("ruff.toml", ".ruff.toml"),
    "mypy": ("mypy.ini", ".mypy.ini"),
    "pyright": ("pyrightconfig.json",),
    "pytest": ("pytest.ini", "pytest.toml", "conftest.py"),
}
_TEST_FILE = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$")


def gates(project: Project) -> Iterator[SuggestedGate]:
    manifests = "\n".join(map(project.text, _MENTIONS))
    used = {tool for tool, own in _OWN_FILES.items() if project.has(*own) or re.search(rf"\b{tool}\b", manifests)}
    link = tuple(name for name in (".venv", "venv") if (project.path / name / "pyvenv.cfg").is_file())[:1]
    path = search_path((project.path / name for name in link), ())
    python = "python" if find_program("python", path) else "python3"
    off = _missing_dependency(project, find_program(python, path))
    if "ruff" in used:
        # A project may set `fix = true`, which would fix the errors and not report them.
        yield SuggestedGate(Gate("ruff", "ruff check --no-fix .", "ruff", link=link))
    if "mypy" in used:
        yield SuggestedGate(Gate("mypy", f"mypy {_mypy_targets(project)}".strip(), "mypy", link=link), off)
    if "pyright" in used:
        yield SuggestedGate(Gate("pyright", "pyright", "pyright", link=link), off)
    if any(map(_TEST_FILE.search, project.files)):
        # Else the tests of a src layout import an installed copy, or nothing.
        source = " -o pythonpath=src" if "src" in project.folders and "pythonpath" not in manifests else ""
        command = f"{python} -m pytest{source} {{tests}}"
        yield SuggestedGate(Gate("pytest", command, "pytest", link=link, tests=("test_*.py", "*_test.py")), off)


def _mypy_targets(project: Project) -> str:
    """`mypy .` overrides the project's own choice, and stops at the second `conftest.py` or `setup.py`."""
    ini = "\n".join(map(project.text, ("mypy.ini", ".mypy.ini", "setup.cfg")))
    if re.search(r"^\[mypy\]\s*\n(?:(?!\[).*\n)*?(?:files|packages|modules)\s*=", ini, re.MULTILINE):
        return ""
    if {"files", "packages", "modules"} & table(project.toml("pyproject.toml"), "tool", "mypy").keys():
        return ""
    if any(name.startswith("src/") and name.endswith(".py") for name in project.files):
        return "src"
    packages = (name for name in project.folders if name.isidentifier() and project.has(f"{name}/__init__.py"))
    return shlex.join(sorted(name for name in packages if not name.startswith("test"))) or "."


def _missing_dependency(project: Project, python: str | None) -> str:
    """The tool alone is not enough: without the project's packages, no test can be imported."""
    manifest = project.toml("pyproject.toml")
    listed = table(manifest, "project").get("dependencies")
    poetry = table(manifest, "tool", "poetry", "dependencies")
    lines = [
        *(listed if isinstance(listed, list) else ()),
        *(name for name, version in poetry.items() if name != "python" and isinstance(version, str)),
        *project.text("requirements.txt").splitlines(),
    ]
    # One with a marker, after `;`, may not be meant for this machine.
    names = [found[1] for line in lines if (found := re.fullmatch(r"(\w[\w.-]*)(?:[\s\[<>=!~][^;]*)?", str(line)))]
    installed = installed_names(Path(python), project.root) if python and names else None
    for name in names:
        if not is_installed(name, installed):
            return f"{name} is not installed. Install the project's dependencies in .venv, and link it."
    return ""
