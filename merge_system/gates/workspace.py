"""A checkout that is ready for a gate: set up, linked, and with the environment that the command gets."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from merge_system.config.settings import Gate
from merge_system.gates import links
from merge_system.git.index import unstaged_diff
from merge_system.git.repo import Repo
from merge_system.system.files import is_link, make_link
from merge_system.system.processes import minimal_environment, run_command

_STARTUP = Path(__file__).parent / "startup"


class NotReady(Exception):
    """The gate's command cannot be started, for the reason given."""


def linked_folders(repo: Repo, gate: Gate) -> dict[Path, Path]:
    """Each folder that `gate` links: its place in a checkout, and the user's."""
    return {Path(gate.folder, name): repo.cwd / gate.folder / name for name in gate.link}


class Workspace:
    def __init__(self, user_repo: Repo, checkout: Repo, builds: Path) -> None:
        self._user_repo, self._checkout, self._builds = user_repo, checkout, builds
        self.root = checkout.cwd
        self.is_set_up = False
        self._changes_by_setup = b""

    def run(self, gate: Gate, command: str, hints: Mapping[str, str], log: IO[bytes]) -> int | None:
        folder = self._inside(self.root / gate.folder)
        if not folder.is_dir():
            raise NotReady(f"there is no folder {gate.folder}")
        if not self.is_set_up:
            self._set_up(gate, folder, log)
            try:
                self._link(gate)
            except OSError as error:
                raise NotReady(f"its folders could not be linked ({error}); use `setup` instead") from error
            self.is_set_up = True
            self._changes_by_setup = unstaged_diff(self._checkout)
        env = self._environment(gate, linked=True)
        env |= {name: f"{value} {env.get(name, '')}".strip() for name, value in hints.items()}
        with self._lock_build_folders(gate):
            return run_command(command, folder, gate.timeout, env, log)

    def is_as_checked_out(self) -> bool:
        """A command such as `ruff --fix` changes the files, and the next must not judge those."""
        return unstaged_diff(self._checkout) == self._changes_by_setup

    def _inside(self, path: Path) -> Path:
        """The tree may have a symbolic link where the config expects a folder."""
        if not path.resolve().is_relative_to(self.root):
            raise NotReady(f"{path.relative_to(self.root)} leads out of the checkout")
        return path

    def _set_up(self, gate: Gate, folder: Path, log: IO[bytes]) -> None:
        """No link exists yet, so nothing that it installs can reach the user's folders."""
        if not gate.setup:
            return
        status = run_command(gate.setup, folder, gate.timeout, self._environment(gate, linked=False), log)
        if status != 0:
            raise NotReady(f"its set-up {'timed out' if status is None else f'failed with status {status}'}")
        # The parser must not take what the set-up printed for the gate's.
        log.seek(0)
        Path(log.name).with_name("setup.log").write_bytes(log.read())
        log.seek(0)
        log.truncate()

    def _link(self, gate: Gate) -> None:
        for place, source in linked_folders(self._user_repo, gate).items():
            target = self.root / place
            self._inside(target.parent)
            if os.path.lexists(target):
                continue
            if links.is_build_folder(source):
                kept = self._builds / hashlib.sha256(os.fsencode(source)).hexdigest()[:16]
                kept.mkdir(parents=True, exist_ok=True)
                target.parent.mkdir(parents=True, exist_ok=True)
                make_link(target, kept)
            elif source.is_dir():
                links.mirror(source, target, self._user_repo.cwd, self.root)
            else:
                raise NotReady(f"the folder {place}, which it links, is not in your checkout")

    @contextmanager
    def _lock_build_folders(self, gate: Gate) -> Iterator[None]:
        """Lock the build folders that checkouts share.

        If another checkout was built there last, the sources are touched: cargo trusts output that is newer than they.
        """
        import filelock

        targets = (self.root / place for place in linked_folders(self._user_repo, gate))
        kept = sorted(target.resolve() for target in targets if target.resolve().parent == self._builds.resolve())
        with ExitStack() as stack:
            for folder in kept:
                stack.enter_context(filelock.FileLock(folder / "merge.lock"))
                last = folder / "merge.checkout"
                if not last.exists() or last.read_bytes() != os.fsencode(self.root):
                    self._touch_files()
                    last.write_bytes(os.fsencode(self.root))
            yield

    def _touch_files(self) -> None:
        for folder, inner, names in os.walk(self.root):
            # `os.walk` would follow a junction to the user's files.
            inner[:] = [name for name in inner if not is_link(Path(folder, name))]
            for path in (Path(folder, name) for name in names):
                if not path.is_symlink():
                    os.utime(path)

    def _environment(self, gate: Gate, *, linked: bool) -> dict[str, str]:
        env = minimal_environment(gate.env)
        user_root = self._user_repo.cwd
        # What set-up makes is found first, even where the config does not list it.
        made = (self.root / gate.folder / name for name in dict.fromkeys((*gate.link, ".venv", "node_modules")))
        path = [str(folder) for place in made for folder in links.program_folders(place)]
        for folder in map(Path, env.get("PATH", os.defpath).split(os.pathsep)):
            real = folder.resolve()
            if self._user_repo.bare or not folder.is_absolute() or not real.is_relative_to(user_root):
                path.append(str(folder))
            else:
                # A folder within the user's checkout is looked for in this one first. Set-up must not reach the user's.
                path.append(str(self.root / real.relative_to(user_root)))
                if linked:
                    path.append(str(folder))
        env["PATH"] = os.pathsep.join(path)
        if linked and not self._user_repo.bare:
            python_path = os.pathsep.join(filter(None, (str(_STARTUP), env.get("PYTHONPATH"))))
            env |= {"PYTHONPATH": python_path, "MERGE_USER_TREE": str(user_root), "MERGE_CHECKOUT": str(self.root)}
        if linked and any(map(links.is_virtual_environment, linked_folders(self._user_repo, gate).values())):
            env["UV_NO_SYNC"] = "1"  # else `uv run` would install the checkout into the user's environment
        return env
