"""Real repositories for the tests, and the real command to run in them."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import unicodedata
from pathlib import Path
from typing import NamedTuple

import pytest
from click.testing import CliRunner

from merge_system.cli import program

ROOT = Path(__file__).parent.parent
WIDE = bool(os.environ.get("MERGE_TEST_WIDE"))

_NOT_A_WINDOWS_NAME = re.compile(
    r'[\0-\x1f\\:*?"<>|]|[. ](/|$)|(^|/)(con|prn|aux|nul|com\d|lpt\d)(\.|/|$)', re.IGNORECASE
)


def require(program):
    """Its path. Without it the test is skipped, except in CI."""
    if not (path := shutil.which(program)):
        assert not os.environ.get("MERGE_TEST_ALL_TOOLS"), f"{program} is missing"
        pytest.skip(f"{program} is not installed")
    return path


def sampled(cases, every):
    """For a test that tries cases again in another form. With MERGE_TEST_WIDE=1, it gets them all."""
    return list(cases)[:: 1 if WIDE else every]


def require_forks():
    if sys.platform != "linux":
        pytest.skip("workers are forked only on Linux")


def require_posix():
    """For signals, terminals, symbolic links and modes."""
    if sys.platform == "win32":
        pytest.skip("needs POSIX", allow_module_level=True)


def require_usable_name(folder, name):
    """Linux can store any name, and tells any two apart."""
    if sys.platform == "linux":
        return
    if re.search(r"[\ud800-\udfff]", name) or not unicodedata.is_normalized("NFC", name):
        pytest.skip(f"git cannot keep the name {name!a} on this system")
    if sys.platform == "win32" and _NOT_A_WINDOWS_NAME.search(name):
        pytest.skip(f"Windows does not allow the name {name!a}")
    for path in (Path(name), *Path(name).parents[:-1]):
        if (folder / path).exists() and path.name not in {other.name for other in (folder / path).parent.iterdir()}:
            pytest.skip(f"this file system takes {name!a} for another name")


def in_shell(path):
    """`path` as one word of a command for `sh`."""
    return shlex.quote(Path(path).as_posix())


class Link(NamedTuple):
    target: str


class Executable(NamedTuple):
    content: str


class Result(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def report(self):
        assert self.status != 2, self.err
        return json.loads(self.out)

    @property
    def files(self):
        return {file["path"]: file for file in self.report["files"]}

    @property
    def questions(self):
        return {path for path, file in self.files.items() if file["status"] == "question"}

    @property
    def vetoes(self):
        return [f for f in self.report["findings"] if f["severity"] == "veto" and not f["waived"]]

    @property
    def warnings(self):
        return [f for f in self.report["findings"] if f["severity"] == "warning"]


def lines(name, count=12, **changed):
    """Distinct lines, so that git can follow the file. `l3="text"` replaces line 3."""
    return "".join(changed.get(f"l{n}", f"{name}_{n} = {n}") + "\n" for n in range(1, count + 1))


class Fork:
    """A repository whose branch `main` is the fork, and whose branch `upstream` is what it merges."""

    def __init__(self, path):
        self.path = path

    def build(self, base, fork, upstream, init=()):
        """Each side is a dict of the files that it writes; None deletes one."""
        self.path.mkdir()
        # Most tests start here, so it runs as few git commands as it can.
        self.git("init", "-q", "-b", "upstream", *init)
        self._commit(base, "Base")
        self._commit(upstream, "Upstream work")
        self.git("checkout", "-q", "-b", "main", "upstream^")
        self._commit(fork, "Fork work")
        return self

    def one_file(self, name, base, fork, upstream):
        return self.build({name: base}, {name: fork}, {name: upstream})

    def git(self, *args, check=True):
        done = subprocess.run(["git", *args], cwd=self.path, capture_output=True)
        assert not (check and done.returncode), done.stderr
        return os.fsdecode(done.stdout).strip() if check else done

    def write(self, files):
        for name in files:
            require_usable_name(self.path, name)
            path = self.path / name
            if path.is_symlink() or path.is_file():
                path.unlink()
                while not any((path := path.parent).iterdir()):
                    path.rmdir()
        for name, content in files.items():
            if content is None:
                continue
            require_usable_name(self.path, name)
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, Link):
                require_posix()
                path.symlink_to(content.target)
            elif isinstance(content, Executable):
                # On Windows git runs a hook whatever its mode, but records no mode.
                if not name.startswith(".git/"):
                    require_posix()
                path.write_bytes(content.content.encode())
                path.chmod(0o755)
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.path / name).read_bytes().decode(errors="surrogateescape")

    def has(self, name):
        return os.path.lexists(self.path / name)

    def _commit(self, files, message):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)

    def commit(self, files, message="Work"):
        self._commit(files, message)
        return self.head

    def commit_upstream(self, files, message="Upstream work"):
        branch = self.git("branch", "--show-current")
        self.git("checkout", "-q", "upstream")
        commit = self.commit(files, message)
        self.git("checkout", "-q", branch)
        return commit

    def merge_by_hand(self, files, ref="upstream"):
        self.git("merge", "--no-commit", "--no-ff", ref, check=False)
        return self.commit(files, "Sync by hand")

    def hook(self, name, script):
        self.write({f".git/hooks/{name}": Executable(f"#!/bin/sh\n{script}\n")})

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    @property
    def parents(self):
        return self.git("log", "-1", "--format=%P").split()

    @property
    def unmerged(self):
        return set(self.git("diff", "--name-only", "-z", "--diff-filter=U").split("\0")) - {""}

    @property
    def sheet(self):
        return self.path / ".git" / "merge-system" / "decisions.yaml"

    def contents(self, with_git=False):
        paths = (path for path in self.path.rglob("*") if with_git or ".git" not in path.parts)
        return {path: path.is_file() and (path.read_bytes(), path.stat().st_mode) for path in paths}

    def run(self, *args, folder="."):
        done = CliRunner().invoke(program, ["-C", str(self.path / folder), *map(str, args)], catch_exceptions=False)
        assert "Traceback" not in done.stderr, done.stderr
        return Result(done.exit_code, done.stdout, done.stderr)

    def json(self, *args, **options):
        return self.run(*args, "--json", **options)

    def plan(self, *args):
        return self.json("upstream", "--dry-run", *args)

    def spawn(self, *args, **env):
        """In a process of its own, for what depends on the environment or ends the process."""
        command = [sys.executable, "-m", "merge_system", *map(str, args)]
        done = subprocess.run(command, cwd=self.path, capture_output=True, text=True, env=os.environ | env)
        return Result(done.returncode, done.stdout, done.stderr)

    def serve(self, *args):
        """The process of a command that serves a page, and the address that it prints."""
        command = [sys.executable, "-m", "merge_system", *map(str, args), "--no-browser"]
        process = subprocess.Popen(command, cwd=self.path, stdout=subprocess.PIPE, text=True)
        return process, next(word for line in process.stdout for word in line.split() if word.startswith("http://"))


def split(pattern, text):
    """The text before the first heading, and then each heading with the text below it."""
    before, *rest = re.split(pattern, text)
    return before, list(zip(rest[::2], rest[1::2], strict=True))


def titled_texts(path):
    """A case with several results gives one text for each."""
    for title, text in split(r"(?m)^### (.+)\n", path.read_text())[1]:
        sides, results = split(r"(?m)^#### (.+)\n", text)
        if not results:
            yield title, text
        for subtitle, result in results:
            yield f"{title}: {subtitle}", sides + result


def conflicted(fork, base=(), ours=(), theirs=()):
    """`app.py` conflicts on line 6, and each side has a clean change there too."""
    return fork.build(
        {"app.py": lines("app"), **dict(base)},
        {"app.py": lines("app", l1="fork_clean = 1", l6="app_6 = 'fork'"), **dict(ours)},
        {"app.py": lines("app", l6="app_6 = 'upstream'", l12="upstream_clean = 1"), **dict(theirs)},
    )


def resolved(line):
    return lines("app", l1="fork_clean = 1", l6=line, l12="upstream_clean = 1")


def clean(fork, base=(), ours=(), theirs=()):
    return fork.build(
        {"app.py": lines("app"), **dict(base)},
        {"app.py": lines("app", l1="fork_clean = 1"), **dict(ours)},
        {"app.py": lines("app", l12="upstream_clean = 1"), **dict(theirs)},
    )


def configured(**settings):
    return {".merge/config.yaml": json.dumps(settings)}


def gated(*gates):
    return configured(gates=gates)
