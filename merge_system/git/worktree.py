"""The user's index and working files."""

import os
import shutil
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

from merge_system.errors import GitError, MergeError
from merge_system.git.merge import Stages
from merge_system.git.objects import SUBMODULE, Edits, Entry, Tree, diff_trees, list_tree, spare_index, throwaway_commit
from merge_system.git.partial import is_partial
from merge_system.git.refs import full_name
from merge_system.git.repo import Repo, decode, join_nul, split_nul
from merge_system.git.snapshots import copied_index, is_file, read_flags, reading_checkout, set_flag
from merge_system.system.files import move_over

# These are files however git stores its refs. Only git can tell of the refs, which may be in a reftable.
_OPERATION_FILES = {"MERGE_HEAD": "merge", "rebase-merge": "rebase", "rebase-apply": "rebase"}
_OPERATION_REFS = {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
_MERGE_FILES = ("MERGE_HEAD", "MERGE_MSG", "MERGE_MODE", "MERGE_RR", "SQUASH_MSG")
_MERGE_REFS = ("AUTO_MERGE", "REVERT_HEAD")
_LOCK_SECONDS = 2.0


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # A name that no user's file has, and the same each time, so that what a kill leaves is cleared.
    partial = path.with_name(f".merge-{path.name[-100:]}.partial")
    partial.unlink(missing_ok=True)  # it could be a link
    try:
        with partial.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(path, partial)
        move_over(partial, path)
    finally:
        partial.unlink(missing_ok=True)


def require_checkout(repo: Repo) -> None:
    if repo.bare:
        raise MergeError("this needs working files. In a bare repository, use `merge REF --dry-run --fork REV`.")


def require_no_operation(repo: Repo) -> None:
    if operation := _operation_in_progress(repo):
        raise MergeError(f"a git {operation} is in progress. Finish it, or run `git {operation} --abort`.")


def _operation_in_progress(repo: Repo) -> str | None:
    for name, operation in _OPERATION_FILES.items():
        if (repo.git_dir / name).exists():
            return operation
    if not repo.run("rev-list", "--no-walk", "--ignore-missing", *_OPERATION_REFS, "--"):
        return None
    for name, operation in _OPERATION_REFS.items():
        # A tag or a branch may have such a name too.
        if repo.find_commit(name) and not full_name(repo, name).startswith("refs/"):
            return operation
    return None


def require_nothing_staged(repo: Repo) -> None:
    staged = repo.run("diff-index", "--cached", "--name-only", "-z", "--ita-invisible-in-index", "HEAD", "--")
    if staged:
        raise MergeError(f"changes are staged in {name_some(split_nul(staged))}. Commit or stash them first.")


def require_index_unlocked(repo: Repo) -> None:
    """A reftable's lock counts too: it stops every change of a ref, and git's message does not name it."""
    for lock in (repo.git_dir / "index.lock", *_reftable_locks(repo)):
        if lock.exists():
            raise MergeError(f"another git process holds {lock}. Wait for it; if none runs, delete that file.")


def _reftable_locks(repo: Repo) -> list[Path]:
    """A reftable has one lock for all its refs. A linked worktree has a table of its own, beside the shared one."""
    return [folder / "reftable" / "tables.list.lock" for folder in (repo.git_dir, repo.common_dir)]


def name_some(paths: Collection[str]) -> str:
    more = f" and {len(paths) - 5:,} more" if len(paths) > 5 else ""
    return ", ".join(sorted(paths)[:5]) + more


def current_branch(repo: Repo) -> str:
    """The full ref, or `HEAD` where it is detached."""
    return decode(repo.call("symbolic-ref", "--quiet", "HEAD").stdout).strip() or "HEAD"


def merge_head(repo: Repo) -> str | None:
    return repo.find_commit("MERGE_HEAD") if (repo.git_dir / "MERGE_HEAD").exists() else None


def squash_begun(repo: Repo) -> bool:
    return (repo.git_dir / "SQUASH_MSG").exists()


def unmerged_paths(repo: Repo) -> set[str]:
    return {record.partition("\t")[2] for record in split_nul(repo.run("ls-files", "--unmerged", "-z"))}


def list_index(repo: Repo) -> Tree:
    """Of a file that is in conflict, the last stage."""
    files = {}
    for record in split_nul(repo.run("ls-files", "--stage", "-z")):
        details, _, path = record.partition("\t")
        mode, oid, _stage = details.split()
        files[path] = Entry(mode, oid)
    return files


def is_staged(repo: Repo, *paths: str) -> bool:
    """Whether the index differs from HEAD at or below any of `paths`."""
    return bool(repo.run("diff-index", "--cached", "--name-only", "HEAD", "--", *paths))


def is_ignored(repo: Repo, path: str) -> bool:
    """Whether the working file is untracked and matches an ignore rule."""
    return bool(repo.run("ls-files", "--others", "--ignored", "--exclude-standard", "--", path))


def working_file_id(repo: Repo, path: str) -> str:
    """The id that `git add` would give it."""
    return repo.text("hash-object", "--", path)


def capture(repo: Repo, expected: Tree, *, also: Collection[str] = (), index_only: bool = False) -> str:
    """A tree of the tracked working files as they are, and of `also`. The user's index is only read."""
    with reading_checkout(repo, expected) as reader:
        return reader.index_tree() if index_only else reader.files_tree(also)


def require_way_clear(repo: Repo, old: Tree, new: Tree) -> None:
    """Refuse if going from `old` to `new` would overwrite an untracked file. git does not check ignored ones."""
    in_the_way = _untracked_in_the_way(repo, old, new) | _submodules_in_the_way(repo, old, new)
    if in_the_way:
        raise MergeError(f"untracked files are in the way: {name_some(in_the_way)}. Move or commit them first.")


def _untracked_in_the_way(repo: Repo, old: Tree, new: Tree) -> set[str]:
    if new.keys() <= old.keys():
        return set()
    ignores_case = repo.setting("core.ignoreCase", "bool") == "true"
    composes_unicode = repo.setting("core.precomposeUnicode", "bool") == "true"

    def fold(name: str) -> str:
        if composes_unicode:
            name = normalize("NFC", name)
        return name.lower() if ignores_case else name

    tracked = set(map(fold, old))
    found = set()
    for path in new.keys() - old.keys():
        # A file can be in the way at the path itself, at a folder above it, or inside a folder that it replaces.
        places = [Path(path), *Path(path).parents]
        target = repo.cwd / path
        if target.is_dir() and not target.is_symlink() and new[path].mode != SUBMODULE:
            places += (inner.relative_to(repo.cwd) for inner in target.rglob("*"))
        for place in places:
            name = place.as_posix()
            if fold(name) not in tracked and is_file(repo.cwd / name):
                found.add(name)
    return found


def _submodules_in_the_way(repo: Repo, old: Tree, new: Tree) -> set[str]:
    """The checkouts of submodules that `new` replaces with a file."""
    found = set()
    for path, entry in old.items():
        if entry.mode != SUBMODULE or path not in new or new[path].mode == SUBMODULE:
            continue
        folder = repo.cwd / path
        if folder.is_dir() and any(folder.iterdir()):
            found.add(f"{path}/")
    return found


def switch(repo: Repo, old: str, new: str) -> None:
    """Make the index `new`, and overwrite just those working files in which `old` and `new` differ."""
    had_flags = _set_index(repo, old)
    # Even with --reset, git refuses to overwrite an edited file that is skip-worktree or assume-unchanged.
    flagged = read_flags(repo).ignored if had_flags else {}
    changes = diff_trees(repo, old, new).edits if flagged else {}
    for flag, paths in flagged.items():
        set_flag(repo, f"--no-{flag}", paths.intersection(changes))
    repo.run("read-tree", "--reset", "-u", "--no-recurse-submodules", old, new)
    for flag, paths in flagged.items():
        set_flag(repo, f"--{flag}", [path for path in paths if changes.get(path)])


def write_files(repo: Repo, tree: str, edits: Edits) -> None:
    """Make the working files at the paths of `edits` as `tree` has them. The index stays as it is."""
    written = [path for path, entry in edits.items() if entry]
    removed = edits.keys() - written
    with spare_index(repo) as spare:
        spare.run("-c", "core.splitIndex=false", "read-tree", tree)
        # Removals come first: on macOS and Windows, a name that changes only in case is still the same file.
        for path in removed:
            (repo.cwd / path).unlink(missing_ok=True)
        spare.run("checkout-index", "--force", "-z", "--stdin", stdin=join_nul(written))
    remove_empty_folders(repo, removed)


def switch_around(repo: Repo, old: str, new: str, index: str) -> None:
    """As `switch`, where `old` and `new` hold unstaged edits. Those never enter the index, which becomes `index`."""
    if not diff_trees(repo, new, index).edits:
        switch(repo, old, new)
        return
    with copied_index(repo) as spare:
        switch(spare, old, new)
        skipped = [record[2:] for record in split_nul(spare.run("ls-files", "-t", "-z")) if record[0] == "S"]
    _set_index(repo, index)
    if skipped:
        # In a sparse checkout, a file that has come back may be one of those that are left out.
        set_flag(repo, "--skip-worktree", list_tree(repo, index).keys() & skipped)


def _set_index(repo: Repo, tree: str) -> bool:
    """The working files are neither read nor written, and each keeps its flags. Returns whether any has one."""
    flagged = read_flags(repo).ignored
    assumed = flagged.get("assume-unchanged")
    repo.run("read-tree", "--reset", "-i", tree)
    if assumed:
        # git carries skip-worktree over to a changed entry, but not assume-unchanged.
        set_flag(repo, "--assume-unchanged", assumed.intersection(split_nul(repo.run("ls-files", "-z"))))
    return bool(flagged)


def remove_empty_folders(repo: Repo, paths: Iterable[str]) -> None:
    """Those above `paths`. A git that was killed may have made a folder, and not yet the file in it."""
    for folder in sorted({folder for path in paths for folder in Path(path).parents[:-1]}, reverse=True):
        with suppress(OSError):
            (repo.cwd / folder).rmdir()


def reverted_tree(repo: Repo, merge: str) -> str:
    """The files that `git revert` of `merge` would write, with any conflict markers."""
    base = throwaway_commit(repo, merge)
    sides = (throwaway_commit(repo, tree, base) for tree in ("HEAD", f"{merge}^1"))
    done = repo.call("merge-tree", "--write-tree", "--no-messages", "-z", *sides)
    if not done.stdout:
        raise GitError(f"git could not revert {merge[:10]}: {decode(done.stderr).strip()}")
    return split_nul(done.stdout)[0]


def start_revert(repo: Repo, merge: str) -> bool:
    """Revert `merge` in the index and the working files, and commit nothing. False if there are conflicts."""
    done = repo.call("revert", "--no-commit", "--mainline=1", merge, as_user=True)
    if unmerged_paths(repo):
        return False
    if done.returncode:
        raise GitError(f"git could not revert {merge[:10]}: {decode(done.stderr).strip()}")
    return True


def mark_unmerged(repo: Repo, tree: Tree, stages: Mapping[str, Stages]) -> None:
    # A sparse checkout leaves files out, and a person must be able to edit these.
    if hidden := [path for path in stages if path in tree and not os.path.lexists(repo.cwd / path)]:
        repo.run("checkout-index", "--ignore-skip-worktree-bits", "-z", "--stdin", stdin=join_nul(hidden))
    records = []
    for path, entries in stages.items():
        present = [(stage, entry) for stage, entry in enumerate(entries, 1) if entry]
        if present:
            # Mode 0 removes the merged entry, which cannot stand beside the stages.
            null_oid = "0" * len(present[0][1].oid)
            records.append(f"0 {null_oid}\t{path}")
        records += [f"{entry.mode} {entry.oid} {stage}\t{path}" for stage, entry in present]
    if records:
        repo.run("update-index", "-z", "--index-info", stdin=join_nul(records))
    repo.call("update-index", "-q", "--unmerged", "--refresh")


def begin_merge(repo: Repo, upstream: str | None, message: bytes) -> None:
    """Without `upstream` it is a squash, whose commit gets one parent."""
    if upstream is None:
        write_atomically(repo.git_dir / "SQUASH_MSG", message)
        return
    write_atomically(repo.git_dir / "MERGE_MSG", message)
    # Without this, `git commit` drops a parent that the other parent already contains.
    write_atomically(repo.git_dir / "MERGE_MODE", b"no-ff")
    write_atomically(repo.git_dir / "MERGE_HEAD", f"{upstream}\n".encode())


def end_merge(repo: Repo) -> None:
    for name in _MERGE_FILES:
        (repo.git_dir / name).unlink(missing_ok=True)
    deletions = "".join(f"delete {name}\n" for name in _MERGE_REFS)
    repo.run("update-ref", "--no-deref", "--stdin", stdin=deletions.encode())


def commit(repo: Repo, message: bytes, *options: str, hooks: Iterable[str] = ()) -> str | None:
    """Commit as the user would, with their hooks and signing. Returns what was said if that is refused."""
    commands = [("hook", "run", "--ignore-missing", hook) for hook in hooks]
    for command in (*commands, ("commit", "--quiet", "--cleanup=whitespace", "--file=-", *options)):
        done = repo.call(*command, stdin=message, as_user=True)
        if done.returncode:
            _require_staged_blobs(repo)
            return decode(done.stdout + done.stderr).strip() or f"`git {' '.join(command[:4])}` failed"
    return None


def _require_staged_blobs(repo: Repo) -> None:
    if is_partial(repo):
        # git commits without the files that it can fetch, and asking about each would fetch it.
        return
    records = (record.partition("\t") for record in split_nul(repo.run("ls-files", "--stage", "-z")))
    paths = {details.split()[1]: path for details, _, path in records if not details.startswith(SUBMODULE)}
    answers = repo.text("cat-file", "--batch-check", "--buffer", stdin="\n".join(paths).encode()).split("\n")
    if absent := [paths[answer.split()[0]] for answer in answers if answer.endswith(" missing")]:
        raise GitError(
            f"git cannot commit, because this clone lacks the content of {name_some(absent)}. "
            "Get it with `git fetch --refetch`."
        )


def break_stale_locks(repo: Repo, refs: Iterable[str]) -> None:
    break_locks(repo, ("index", "HEAD", "ORIG_HEAD", "MERGE_MSG", "packed-refs", *_MERGE_REFS, *refs))


def break_locks(repo: Repo, locked: Iterable[str]) -> None:
    """After a kill. A git child that outlived us gets a moment to finish first."""
    names = [flag for name in locked for flag in ("--git-path", name)]
    locks = [repo.cwd / f"{path}.lock" for path in repo.text("rev-parse", *names).split("\n")]
    locks += _reftable_locks(repo)
    deadline = time.monotonic() + _LOCK_SECONDS
    stale = _lock_times(locks)
    while stale and time.monotonic() < deadline:
        time.sleep(0.05)
        # A lock that has been taken anew belongs to a git that is running.
        stale &= _lock_times(locks)
    for lock, _ in stale:
        lock.unlink(missing_ok=True)


def _lock_times(locks: Iterable[Path]) -> set[tuple[Path, int]]:
    """Those that exist, each with when it was written."""
    found = set()
    for lock in locks:
        # With a reftable, `refs/heads` is a file.
        with suppress(FileNotFoundError, NotADirectoryError):
            found.add((lock, lock.stat().st_mtime_ns))
    return found
