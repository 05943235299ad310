"""Trees and blobs, read and written in bulk."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from merge_system.errors import GitError
from merge_system.git.partial import NotFetched, fetch_missing, fetch_trees, is_partial, missing_objects
from merge_system.git.reader import ObjectReader
from merge_system.git.repo import Repo, decode, encode, join_nul, split_nul
from merge_system.git.temporary import temporary_folder

FILE = "100644"
EXECUTABLE = "100755"
SYMLINK = "120000"
SUBMODULE = "160000"
FOLDER = "040000"

MAX_BLOB_BYTES = 16 * 2**20
# A command line on Windows holds 32,767 characters.
MAX_ARGUMENT_IDS = 400
_BATCH_BYTES = 32 * 2**20
_CACHE_BYTES = 256 * 2**20

# Throwaway commits must work where no identity is set up, and hash the same on every run.
_THROWAWAY_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "merge"), ("EMAIL", "merge@localhost"), ("DATE", "1000000000 +0000"))
}


class Entry(NamedTuple):
    mode: str
    oid: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


Tree = Mapping[str, Entry]
Edits = Mapping[str, Entry | None]
"""Changes to a tree, by path. None removes the path."""


def edited(tree: Tree, edits: Edits) -> Tree:
    result = dict(tree)
    for path, entry in edits.items():
        if entry is None:
            result.pop(path, None)
        else:
            result[path] = entry
    return result


def difference(old: Tree, new: Tree) -> dict[str, Entry | None]:
    edits: dict[str, Entry | None] = {path: entry for path, entry in new.items() if old.get(path) != entry}
    return edits | dict.fromkeys(old.keys() - new.keys())


def list_tree(repo: Repo, revision: str) -> Tree:
    tree = {}
    for record in split_nul(repo.run("ls-tree", "-r", "-z", "--full-tree", revision)):
        details, _, path = record.partition("\t")
        mode, _, oid = details.split(" ")
        tree[path] = Entry(mode, oid)
    return tree


def find_entry(repo: Repo, revision: str, path: str) -> Entry | None:
    fields = repo.text("ls-tree", "--full-tree", revision, "--", path).split()
    return Entry(fields[0], fields[2]) if fields else None


def look_up(repo: Repo, places: Sequence[tuple[str, str]]) -> list[str | None]:
    """The id of what each (commit, path) holds, if anything."""
    if not places:
        return []
    if is_partial(repo):
        return _look_up_in_folders(repo, places)
    return _ask_for_ids(repo, places)


def _ask_for_ids(repo: Repo, places: Sequence[tuple[str, str]]) -> list[str | None]:
    # The answer for a missing path repeats the path, so one with a line break cannot be asked about.
    request = "".join("-\n" if "\n" in path else f"{commit}:{path}\n" for commit, path in places)
    answers = repo.run("cat-file", "--batch-check=%(objectname)", "--buffer", stdin=encode(request))
    return [None if b" " in answer else answer.decode() for answer in answers.split(b"\n")[:-1]]


def _look_up_in_folders(repo: Repo, places: Sequence[tuple[str, str]]) -> list[str | None]:
    """Asked about a file, git would fetch it. The tree of its folder has the id too."""
    fetch_trees(repo, (commit for commit, _ in places))
    folders = _ask_for_ids(repo, [(commit, _folder_of(path)) for commit, path in places])
    oids = list({oid for oid in folders if oid})
    trees = dict(zip(oids, ObjectReader(repo).contents(oids), strict=True))
    # A tree's rows each have a mode, a name and an id in binary.
    row = re.compile(rb"\d+ ([^\0]+)\0(.{%d})" % hashlib.new(repo.hash_name).digest_size, re.DOTALL)
    rows = {oid: dict(row.findall(tree or b"")) for oid, tree in trees.items()}
    found: list[str | None] = []
    for (_, path), folder in zip(places, folders, strict=True):
        name = encode(path.rpartition("/")[2])
        if folder and name:
            found.append(rows[folder].get(name, b"").hex() or None)
        else:
            found.append(folder)
    return found


def _folder_of(path: str) -> str:
    """With a slash at its end, so that git finds no file of that name. The top is empty."""
    return path[: path.rfind("/") + 1]


def fetch_entries(repo: Repo, entries: Iterable[Entry | None]) -> None:
    """In a partial clone, get these files in one fetch."""
    fetch_missing(repo, (entry.oid for entry in entries if entry and entry.mode != SUBMODULE))


def present_objects(repo: Repo, oids: set[str]) -> set[str]:
    """Those of `oids` that the clone has, or can fetch."""
    if is_partial(repo):
        with suppress(NotFetched):
            fetch_missing(repo, oids)
        return oids.difference(missing_objects(repo, oids))
    request = "".join(f"{oid}\n" for oid in oids).encode()
    answers = repo.text("cat-file", "--batch-check=%(objectname)", "--buffer", stdin=request)
    return oids.intersection(answers.splitlines())


def tree_ids(repo: Repo, *revisions: str) -> list[str]:
    """The tree of each commit. A tree stands for itself."""
    names = [f"{revision}^{{tree}}" for revision in revisions]
    found = []
    for start in range(0, len(names), MAX_ARGUMENT_IDS):
        found += repo.text("rev-parse", *names[start : start + MAX_ARGUMENT_IDS]).split()
    return found


def tree_of(repo: Repo, revision: str) -> str:
    return tree_ids(repo, revision)[0]


def read_file(repo: Repo, commit: str, path: str) -> bytes:
    """With a process of its own. For many files, use `Blobs`."""
    return repo.run("cat-file", "blob", f"{commit}:{path}")


class LinkLeavesRepository(GitError):
    def __init__(self, target: str) -> None:
        super().__init__(f"a link leads out of the repository, to {target}.")
        self.target = target


def read_through_links(repo: Repo, commit: str, path: str) -> bytes | None:
    """Links are followed within the commit, as they would be in its checkout. None if they lead to no file."""
    answer = repo.run("cat-file", "--batch", "--follow-symlinks", stdin=encode(f"{commit}:{path}\n"))
    header, _, content = answer.partition(b"\n")
    if header.startswith(b"symlink "):
        raise LinkLeavesRepository(decode(content).strip())
    return content[:-1] if b" blob " in header else None


class TreeDiff(NamedTuple):
    """`edits` turn the old tree into the new one, and `undoing` the new into the old."""

    edits: Edits
    renames: Mapping[str, str]
    undoing: Edits


def diff_trees(repo: Repo, old: str, new: str, *, renames: bool = False) -> TreeDiff:
    if old == new:
        return TreeDiff({}, {}, {})
    command = ["diff-tree", "-r", "-z", "--raw", "--ignore-submodules=none", old, new]
    if not renames:
        output = repo.run(*command)
    elif is_partial(repo):
        # git fetches in bulk what similarity needs. If it cannot, no rename may pass for a deletion.
        output = repo.run(*command, "-M", "-l0")
    elif (done := repo.call(*command, "-M", "-l0")).returncode == 0:
        output = done.stdout
    else:
        # A clone may lack the blobs that similarity needs. An exact rename shows in the ids alone.
        output = repo.run(*command, "-M100%", "-l0")
    edits: dict[str, Entry | None] = {}
    undoing: dict[str, Entry | None] = {}
    moved = {}
    fields = iter(split_nul(output))
    for details in fields:
        old_mode, mode, old_oid, oid, status = details[1:].split(" ")
        path = next(fields)
        undoing[path] = None if status == "A" else Entry(old_mode, old_oid)
        if status[0] == "R":
            source = path
            path = next(fields)
            edits[source] = undoing[path] = None
            moved[source] = path
        edits[path] = None if status == "D" else Entry(mode, oid)
    return TreeDiff(edits, moved, undoing)


def update_index(repo: Repo, edits: Edits) -> None:
    if not edits:
        return
    null_oid = "00" * hashlib.new(repo.hash_name).digest_size
    removals = [f"0 {null_oid}\t{path}" for path, entry in edits.items() if entry is None]
    additions = [f"{entry.mode} {entry.oid}\t{path}" for path, entry in edits.items() if entry is not None]
    # Removals come first, since a file may take the place of a folder.
    done = repo.call("update-index", "-z", "--index-info", stdin=join_nul(removals + additions))
    # git leaves out a name that it does not allow, such as aux.c on Windows, and still ends with status 0.
    if done.returncode or b"Ignoring path " in done.stderr:
        raise GitError(f"git update-index failed: {decode(done.stderr).strip()}")


@contextmanager
def spare_index(repo: Repo) -> Iterator[Repo]:
    with temporary_folder("index") as folder:
        yield repo.with_env(GIT_INDEX_FILE=str(Path(folder) / "index"))


def write_tree(repo: Repo, start: str, edits: Edits) -> str:
    """The id of the tree `start` with `edits` made to it."""
    with spare_index(repo) as spare:
        spare.run("-c", "core.splitIndex=false", "read-tree", start)
        update_index(spare, edits)
        return spare.text("write-tree", "--missing-ok")


def make_tree(repo: Repo, entries: Mapping[str, Entry]) -> str:
    """The id of a tree of these files and folders. No name may hold a slash."""
    rows = []
    for name, entry in entries.items():
        kind = "tree" if entry.mode == FOLDER else "blob"
        rows.append(f"{entry.mode} {kind} {entry.oid}\t{name}")
    return repo.text("mktree", "-z", stdin=join_nul(rows))


def throwaway_commit(repo: Repo, tree: str, *parents: str, message: str = "merge") -> str:
    flags = [flag for parent in parents for flag in ("-p", parent)]
    command = ["commit-tree", "--no-gpg-sign", "-m", message, *flags, f"{tree}^{{tree}}"]
    return repo.with_env(**_THROWAWAY_IDENTITY).text(*command)


class Blobs:
    """File contents by id. New contents stay in memory until `save`, so planning writes nothing."""

    def __init__(self, repo: Repo | None) -> None:
        """Without a repository there are only the contents that `add` is given."""
        self._repo = repo
        self._objects = ObjectReader(repo) if repo else None
        self._cache: dict[str, bytes | None] = {}
        self._cached_bytes = 0
        self._made: dict[str, bytes] = {}
        self._unsaved: set[str] = set()

    def __reduce__(self) -> tuple[object, ...]:
        """What git has is read again."""
        return Blobs, (self._repo,), {"_made": self._made, "_unsaved": self._unsaved}

    def reader(self) -> "Blobs":
        """The same contents with a cache of their own, for another thread."""
        twin = Blobs(self._repo)
        twin._made = self._made
        return twin

    def read(self, entry: Entry | None) -> bytes | None:
        """Empty for an absent file. None for a submodule, or a blob that is too large or not in the clone."""
        if entry is None:
            return b""
        if entry.oid in self._made:
            return self._made[entry.oid]
        if entry.oid not in self._cache:
            self.prefetch([entry])
        return self._cache.get(entry.oid)

    def content(self, entry: Entry | None) -> bytes:
        """For searching one file: empty if it is absent or unreadable. To compare versions, see `git.versions`."""
        return self.read(entry) or b""

    def prefetch(self, entries: Iterable[Entry | None]) -> None:
        """Load what the coming `read` calls need, without a process for each."""
        entries = list(entries)
        if self._cached_bytes > _CACHE_BYTES:
            self._forget_oldest({entry.oid for entry in entries if entry})
        wanted = (entry for entry in entries if entry and entry.oid not in self._cache)
        for oid, content in self.stream(wanted):
            self._cache[oid] = content
            self._cached_bytes += len(content or b"")

    def fetch(self, entries: Iterable[Entry | None]) -> None:
        """In a partial clone, get in one fetch what will be read piece by piece. Nothing is loaded."""
        if self._repo:
            fetch_entries(self._repo, (entry for entry in entries if entry and entry.oid not in self._made))

    def _forget_oldest(self, needed: set[str]) -> None:
        for oid in [oid for oid in self._cache if oid not in needed]:
            if self._cached_bytes > _CACHE_BYTES * 3 // 4:
                self._cached_bytes -= len(self._cache.pop(oid) or b"")

    def stream(self, entries: Iterable[Entry]) -> Iterator[tuple[str, bytes | None]]:
        """Each distinct blob once, with its id. Memory stays bounded however many there are."""
        wanted = []
        for oid in dict.fromkeys(entry.oid for entry in entries if entry.mode != SUBMODULE):
            if oid in self._made:
                yield oid, self._made[oid]
            elif oid in self._cache:
                yield oid, self._cache[oid]
            else:
                wanted.append(oid)
        if self._objects:
            yield from _read_in_batches(self._objects, wanted)

    def add(self, content: bytes, mode: str = FILE) -> Entry:
        hash_name = self._repo.hash_name if self._repo else "sha1"
        oid = hashlib.new(hash_name, b"blob %d\0%b" % (len(content), content)).hexdigest()
        if oid not in self._made:
            self._made[oid] = content
            self._unsaved.add(oid)
        return Entry(mode, oid)

    @property
    def made(self) -> Mapping[str, bytes]:
        """By id, all that `add` was given."""
        return self._made

    def save(self, entries: Iterable[Entry | None]) -> None:
        """Write those of `entries` that exist only in memory to the repository."""
        oids = self._unsaved & {entry.oid for entry in entries if entry}
        if not oids or not self._repo:
            return
        with temporary_folder("blobs") as folder:
            for oid in oids:
                (Path(folder) / oid).write_bytes(self._made[oid])
            names = "".join(f"{Path(folder) / oid}\n" for oid in oids)
            self._repo.run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=names.encode())
        self._unsaved -= oids


def _read_in_batches(objects: ObjectReader, oids: Sequence[str]) -> Iterator[tuple[str, bytes | None]]:
    batch: list[str] = []
    batch_bytes = 0
    for oid, size in zip(oids, objects.sizes(oids), strict=True):
        if size is None or size > MAX_BLOB_BYTES:
            yield oid, None
            continue
        batch.append(oid)
        batch_bytes += size
        if batch_bytes > _BATCH_BYTES:
            yield from zip(batch, objects.contents(batch), strict=True)
            batch, batch_bytes = [], 0
    yield from zip(batch, objects.contents(batch), strict=True)


def show_diff(repo: Repo, old: str, new: str, paths: Iterable[str]) -> str:
    """The paths may not fit on a command line, so `old` is compared with a tree in which only they have changed."""
    edits = diff_trees(repo, old, new).edits
    shown = write_tree(repo, old, {path: edits[path] for path in paths if path in edits})
    return decode(repo.run("diff-tree", "-r", "-p", "-M", "--histogram", old, shown))
