"""Open runs on a remote: one ref for each branch, whose commit holds the decisions and the files that they are about.

Each share replaces the last, so text that was taken out again does not stay on the remote.
"""

import hashlib
import json
import re
from typing import NamedTuple
from urllib.parse import quote

import msgspec
from msgspec import Struct

from merge_system.apply.state import STATE_VERSION, load_record, save_record
from merge_system.decide.memory.handover import Handover
from merge_system.errors import GitError, InvalidDocument, MergeError
from merge_system.git import refs, remotes, trailers
from merge_system.git.objects import (
    EXECUTABLE,
    FILE,
    SUBMODULE,
    SYMLINK,
    Blobs,
    Entry,
    find_entry,
    make_tree,
    present_objects,
    throwaway_commit,
)
from merge_system.git.repo import Repo
from merge_system.text.names import is_repository_path

_REMOTE_REFS = "refs/merge-system/runs/"
# Git stores a ref as a file, whose name holds 255 bytes at most. Quoting makes nine bytes of one Chinese character.
_MAX_NAME = 200
# Keeps the last exchange from `git gc`.
_SEEN_REF = "refs/worktree/merge-shared"
_SEEN_RECORD = "shared.json"
_DESCRIPTION = "run.json"
_OID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class SharedRun(Struct, frozen=True):
    """`ref` names upstream, and `branch` is the short name of the fork's. `folders` and `base` are as in `Given`.

    The fields' names are stored, so they must not change.
    """

    ref: str
    branch: str
    user: str
    decisions: Handover
    message: str = ""
    squash: bool = False
    folders: tuple[str, ...] = ()
    base: str | None = None
    version: int = STATE_VERSION


class OnRemote(NamedTuple):
    ref: str
    commit: str
    run: SharedRun


class Seen(Struct, frozen=True):
    """The shared run that this checkout last took or published, and the id of the run that was open then."""

    ref: str
    run: str
    decisions: Handover
    disputes: dict[str, str] = {}
    version: int = STATE_VERSION


def ref_for(branch: str) -> str:
    # As one name, so that the branch `a` cannot stand in the way of a later `a/b`.
    name = quote(branch, safe="")
    if len(name) > _MAX_NAME:
        name = hashlib.sha256(branch.encode()).hexdigest()
    return _REMOTE_REFS + name


def fetch_shared(repo: Repo, remote: str) -> list[OnRemote]:
    listed = remotes.refs_under(repo, remote, _REMOTE_REFS)
    if not listed:
        return []
    remotes.fetch_objects(repo, remote, listed)
    if not present_objects(repo, set(listed.values())).issuperset(listed.values()):
        raise MergeError(f"a run on {remote} was shared anew meanwhile. Give the command again.")
    return [OnRemote(ref, commit, _read(repo, ref, commit)) for ref, commit in listed.items()]


def _read(repo: Repo, ref: str, commit: str) -> SharedRun:
    try:
        stored = json.loads(Blobs(repo).content(find_entry(repo, commit, _DESCRIPTION)))
        if stored["version"] != STATE_VERSION:
            raise MergeError(f"the shared run {ref} is in format {stored['version']}. Upgrade merge to take it up.")
        run = msgspec.convert(stored, SharedRun)
        _check(run)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise InvalidDocument(
            f"the shared run {ref} is damaged ({error}). To remove it: git push REMOTE --delete {ref}"
        ) from error
    return run


def _check(run: SharedRun) -> None:
    """Its ids and paths reach git and the working files."""
    entries = [entry for file in run.decisions.files for entry in (*file.versions, file.result) if entry]
    sides = (run.decisions.fork, run.decisions.upstream)
    for oid in (*sides, run.base or sides[0], *(entry.oid for entry in entries)):
        if not _OID.fullmatch(oid):
            raise ValueError(f"{oid!r} is no id")
    for entry in entries:
        if entry.mode not in (FILE, EXECUTABLE, SYMLINK, SUBMODULE):
            raise ValueError(f"{entry.mode!r} is no file mode")
    for file in run.decisions.files:
        if not is_repository_path(file.path):
            raise ValueError(f"{file.path!r} is no path in a repository")


def publish(repo: Repo, remote: str, run: SharedRun, replaces: OnRemote | None) -> OnRemote:
    """It fails if someone else has shared since `replaces` was fetched."""
    ref = replaces.ref if replaces else ref_for(run.branch)
    tree = _pack(repo, run)
    upstream = run.decisions.upstream
    message = f"Open sync of {run.branch}\n\n{trailers.UPSTREAM}: {upstream}\nShared-By: {run.user}"
    # With upstream as a parent, the other clone need not fetch it. A squash keeps upstream's history off the
    # remote, and a host may refuse that history, as GitHub does workflow changes from some tokens.
    choices = [()] if run.squash else [(upstream,), ()]
    for parents in choices:
        commit = throwaway_commit(repo, tree, *parents, message=message)
        refusal = remotes.try_replace(repo, remote, ref, commit, replaces.commit if replaces else "")
        if refusal is None:
            return OnRemote(ref, commit, run)
    raise GitError(f"the run could not be shared. If someone shared meanwhile, give the command again. {refusal}")


def _pack(repo: Repo, run: SharedRun) -> str:
    """A file's three versions go with it, so that a clone on another commit can tell what was edited."""
    entries = (entry for file in run.decisions.files for entry in (*file.versions, file.result))
    oids = {entry.oid for entry in entries if entry and entry.mode != SUBMODULE}
    files = {oid: Entry(FILE, oid) for oid in present_objects(repo, oids)}
    blobs = Blobs(repo)
    files[_DESCRIPTION] = blobs.add(json.dumps(msgspec.to_builtins(run)).encode())
    blobs.save(files.values())
    return make_tree(repo, files)


def withdraw(repo: Repo, remote: str, shared: OnRemote) -> None:
    if refusal := remotes.try_replace(repo, remote, shared.ref, "", shared.commit):
        raise GitError(f"the shared run could not be removed: {refusal}")


def last_seen(repo: Repo, run_id: str) -> Seen | None:
    seen = load_record(repo, _SEEN_RECORD, Seen)
    return seen if seen and seen.run == run_id else None


def note_seen(repo: Repo, shared: OnRemote, run_id: str, disputes: dict[str, str]) -> None:
    refs.set_ref(repo, _SEEN_REF, shared.commit)
    save_record(repo, _SEEN_RECORD, Seen(shared.ref, run_id, shared.run.decisions, disputes))


def rename_seen(repo: Repo, old_id: str, new_id: str) -> None:
    """A run that was carried over has a new id, and has seen what the old one had."""
    if seen := last_seen(repo, old_id):
        save_record(repo, _SEEN_RECORD, msgspec.structs.replace(seen, run=new_id))
