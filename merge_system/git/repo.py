"""Finding a repository and running git in it."""

import os
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from subprocess import PIPE
from typing import IO, Any

from msgspec import Struct
from msgspec.structs import replace

from merge_system.errors import GitError, MergeError, NotARepository
from merge_system.git.temporary import temporary_folder
from merge_system.system.programs import find_program

# A hook or alias that calls us exports these for its own repository and index.
_LOCATION_VARIABLES = frozenset(
    {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_IMPLICIT_WORK_TREE"}
)
_PATHSPEC_MODES = frozenset({"GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"})
_PLUMBING = {"GIT_LITERAL_PATHSPECS": "1", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
# Even `update-index` and `update-ref` fire hooks, and during a merge those in the working files may be upstream's.
_NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
# These fire none, and may be asked where the hooks are.
_QUERIES = ("config", "rev-parse")


def git_program() -> str:
    """Its whole path. Given a bare name, Windows would first run a `git.exe` among the working files."""
    return _git_on(os.environ.get("PATH", os.defpath))


@cache
def _git_on(search_path: str) -> str:
    if program := find_program("git.exe" if sys.platform == "win32" else "git", search_path):
        return program
    raise FileNotFoundError("git is not on PATH")


def decode(raw: bytes) -> str:
    """Text that survives the way back through `encode`, whatever the bytes."""
    return raw.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def split_nul(output: bytes) -> list[str]:
    return decode(output).split("\0")[:-1]


def join_nul(records: Iterable[str]) -> bytes:
    return encode("".join(f"{record}\0" for record in records))


class Repo(Struct, frozen=True):
    """Only this package calls `start`, `call`, `run` and `text`.

    `last_walk` is the cache of `commits_between`, and `known_settings` that of `settings`.
    """

    cwd: Path
    git_dir: Path
    common_dir: Path
    objects: Path
    hash_name: str
    bare: bool
    env: Mapping[str, str]
    last_walk: dict[tuple[str, ...], Any] = {}
    known_settings: dict[str, str] = {}

    def start(self, *args: str, as_user: bool = False, errors: IO[bytes] | int = PIPE) -> subprocess.Popen[bytes]:
        """`as_user` leaves the environment as hooks and signers expect it. Without it, no hook runs."""
        env = self.env if as_user else {**self.env, **_PLUMBING}
        if not as_user and args[0] not in _QUERIES:
            args = (*_NO_HOOKS, *args)
        return subprocess.Popen([git_program(), *args], cwd=self.cwd, env=env, stdin=PIPE, stdout=PIPE, stderr=errors)

    def call(self, *args: str, stdin: bytes = b"", as_user: bool = False) -> subprocess.CompletedProcess[bytes]:
        """Run git, and leave its exit status to the caller."""
        with self.start(*args, as_user=as_user) as git:
            try:
                output, errors = git.communicate(stdin)
            except BaseException:
                # Asked to end, git removes its lock files. `subprocess.run` would kill it outright.
                # So would `terminate` on Windows, where git gets the console's Ctrl-C itself.
                if sys.platform != "win32":
                    git.terminate()
                with suppress(subprocess.TimeoutExpired):
                    git.wait(2)
                git.kill()
                raise
        return subprocess.CompletedProcess(git.args, git.returncode, output, errors)

    def run(self, *args: str, stdin: bytes = b"", as_user: bool = False) -> bytes:
        """git's output. Raises GitError if it fails."""
        done = self.call(*args, stdin=stdin, as_user=as_user)
        if done.returncode:
            name = next(arg for arg in args if arg != "-c" and "=" not in arg)
            raise GitError(f"git {name} failed: {decode(done.stderr or done.stdout).strip()}")
        return done.stdout

    def text(self, *args: str, stdin: bytes = b"") -> str:
        return decode(self.run(*args, stdin=stdin)).removesuffix("\n")

    def with_env(self, **variables: str) -> "Repo":
        return replace(self, env={**self.env, **variables})

    def settings(self) -> Mapping[str, str]:
        """All of git's config, read once. git puts a name in lower case, apart from its middle part."""
        if not self.known_settings:
            records = (record.partition("\n") for record in split_nul(self.call("config", "--list", "-z").stdout))
            self.known_settings.update({name: value for name, _, value in records})
        return self.known_settings

    def forget_cached(self) -> None:
        self.last_walk.clear()
        self.known_settings.clear()

    def setting(self, name: str, kind: str = "path") -> str:
        """git converts the value to `kind`. Most are not set, and need no process."""
        if name.lower() not in map(str.lower, self.settings()):
            return ""
        return decode(self.call("config", f"--type={kind}", "--get", name).stdout).strip()

    def find_commit(self, revision: str) -> str | None:
        done = self.call("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        return None if done.returncode else decode(done.stdout).strip()

    def commit(self, revision: str) -> str:
        if found := self.find_commit(revision):
            return found
        raise MergeError(
            f"'{revision}' is not a commit in this repository. "
            "Check the name with `git branch --all`, or run `git fetch` for its remote."
        )

    @contextmanager
    def scratch(self) -> Iterator["Repo"]:
        """The same repository, except that new objects go to a folder that is thrown away.

        What a partial clone fetches meanwhile is kept, so that it is not fetched again.
        """
        with temporary_folder("objects") as folder:
            objects = Path(folder)
            (objects / "info").mkdir()
            (objects / "info" / "alternates").write_bytes(os.fsencode(self.objects) + b"\n")
            try:
                yield replace(self.with_env(GIT_OBJECT_DIRECTORY=folder), objects=objects)
            finally:
                self._keep_fetched(objects / "pack")

    def _keep_fetched(self, packs: Path) -> None:
        for pack in packs.glob("pack-*.pack"):
            if pack.with_suffix(".promisor").exists():
                # It fails in a repository that cannot be written, which a dry run does not require.
                self.call("index-pack", "--stdin", "--promisor", stdin=pack.read_bytes())


def open_repo(start: Path) -> Repo:
    dropped = _LOCATION_VARIABLES | _PATHSPEC_MODES
    env = {name: value for name, value in os.environ.items() if name not in dropped}
    questions = ["--is-inside-work-tree", "--show-object-format", "--absolute-git-dir"]
    questions += ["--path-format=absolute", "--git-common-dir", "--git-path", "objects", "--show-cdup"]
    try:
        done = subprocess.run([git_program(), "rev-parse", *questions], cwd=start, env=env, capture_output=True)
    except FileNotFoundError as error:
        raise MergeError(f"cannot run git ({error}). Install git 2.38 or newer.") from error
    if b"safe.bareRepository" in done.stderr and _means_bare_repository(start):
        env["GIT_DIR"] = str(start.resolve())
        done = subprocess.run(done.args, cwd=start, env=env, capture_output=True)
    if done.returncode:
        raise NotARepository(decode(done.stderr).strip())
    inside, hash_name, git_dir, common_dir, objects, up, *_ = os.fsdecode(done.stdout).split("\n")
    bare = inside != "true"
    cwd = Path(git_dir) if bare else (start / up).resolve()
    return Repo(cwd, Path(git_dir), Path(common_dir), Path(objects), hash_name, bare, env)


def _means_bare_repository(start: Path) -> bool:
    """Under `safe.bareRepository=explicit`, git uses a bare repository only if GIT_DIR names it.

    That guards against one among a project's files, whose config could name programs. So that one stays refused.
    """
    folder = start.resolve()
    if "GIT_DIR" in os.environ and Path(os.environ["GIT_DIR"]).resolve() == folder:
        return True
    return not any((parent / ".git").exists() for parent in folder.parents)
