"""The folders and the paths that gates meet on Windows."""

import os

import pytest
from support import clean

from merge_system.config.settings import Gate
from merge_system.gates.output import Problem, Reading
from merge_system.gates.paths import PathMapper
from merge_system.gates.records import find_record
from merge_system.git.repo import open_repo


@pytest.mark.parametrize(
    ("root", "printed"),
    [
        (r"C:\Temp\my fork", r"C:\Temp\my fork\src\app.py"),
        (r"C:\Temp\my fork", r"c:\temp\my fork\src\app.py"),
        (r"C:\Temp\my fork", r"C:\\Temp\\my fork\\src\\app.py"),
        (r"C:\Temp\my fork", "/c/Temp/my fork/src/app.py"),
        (r"C:\Temp\my fork", "file:///C:/Temp/my%20fork/src/app.py"),
        (r"C:\Temp\my fork", r".\src\app.py"),
        (r"\\server\share\my fork", r"\\server\share\my fork\src\app.py"),
    ],
)
def test_each_spelling_of_the_checkout_is_known(root, printed):
    mapper = PathMapper({"src/app.py": None}, root, ".")
    [problem] = mapper.to_repository(Reading([Problem(f"{root}\\x is not in {root}", printed)])).problems
    assert (problem.path, problem.message) == ("src/app.py", "x is not in .")


def test_a_package_that_is_installed_in_lib_site_packages_counts(fork):
    repo, gate = open_repo(clean(fork).path), Gate("tests", "true", link=(".venv",))
    packages = fork.path / ".venv" / "Lib" / "site-packages"
    packages.mkdir(parents=True)
    os.utime(packages, (0, 0))
    before = find_record(repo, gate)
    (packages / "new").mkdir()
    assert find_record(repo, gate) != before
