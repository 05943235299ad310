"""Throwaway checkouts, which borrow the repository's objects and leave no trace in it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from merge_system.errors import GitError
from merge_system.git.objects import SUBMODULE, fetch_entries, list_tree, spare_index, throwaway_commit
from merge_system.git.repo import Repo, decode, open_repo
from merge_system.git.temporary import temporary_folder


@contextmanager
def checked_out(repo: Repo, tree: str, *parents: str) -> Iterator[Repo]:
    """A repository of its own whose HEAD is `tree`, so that tools can ask git for files, tags and history."""
    with temporary_folder("checkout") as folder:
        # Some tools take the project's name from its folder.
        root = Path(folder).resolve() / ("project" if repo.bare else repo.cwd.name or "project")
        _write_files(repo, tree, root)
        own = root / ".git"
        new = replace(repo.with_env(GIT_DIR=str(own)), cwd=root)
        new.run("init", "--quiet", "--template=", f"--object-format={repo.hash_name}")
        (own / "objects" / "info").mkdir(parents=True, exist_ok=True)
        (own / "objects" / "info" / "alternates").write_bytes(os.fsencode(repo.objects) + b"\n")
        if (repo.common_dir / "shallow").exists():
            shutil.copy(repo.common_dir / "shallow", own)
        checkout = open_repo(root)
        _copy_tags(repo, checkout)
        checkout.run("update-ref", "--no-deref", "HEAD", throwaway_commit(checkout, tree, *parents))
        checkout.run("read-tree", tree)
        yield checkout


def _copy_tags(repo: Repo, checkout: Repo) -> None:
    commands = repo.run("for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags")
    if commands:
        # Otherwise git may wait for the disk once for each tag.
        checkout.run("-c", "core.fsync=none", "update-ref", "--stdin", stdin=commands)


def _write_files(repo: Repo, tree: str, root: Path) -> None:
    """With the repository's own filters, and with each submodule that the user has the commit of."""
    root.mkdir(exist_ok=True)
    entries = list_tree(repo, tree)
    fetch_entries(repo, entries.values())
    with spare_index(repo) as spare:
        elsewhere = replace(spare.with_env(GIT_DIR=str(repo.git_dir), GIT_WORK_TREE=str(root)), cwd=root)
        elsewhere.run("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "read-tree", tree)
        done = elsewhere.call("-c", "core.sparseCheckout=false", "checkout-index", "--all")
    if done.returncode:
        # A clone may lack its largest files, and most commands do not need them.
        absent = [entry.oid for path, entry in entries.items() if not os.path.lexists(root / path)]
        if not absent or any(not repo.call("cat-file", "-e", oid).returncode for oid in absent[:20]):
            raise GitError(f"git could not check out the files: {decode(done.stderr).strip()}")
    for path, entry in entries.items():
        if entry.mode == SUBMODULE and not repo.bare and (repo.cwd / path / ".git").exists():
            inner = open_repo(repo.cwd / path)
            if inner.find_commit(entry.oid):
                _write_files(inner, entry.oid, root / path)
