"""One file's text in any commit, under whatever name it has there."""

from collections.abc import Iterable, Sequence

from merge_system.git.blame import name_in
from merge_system.git.objects import FILE, Blobs, Entry, look_up, read_file
from merge_system.git.repo import Repo
from merge_system.history.why.line_tracking import as_text


class FileTexts:
    """Each text is as `as_text` makes it. `unreadable` has the blobs that are too large, or not in the clone."""

    def __init__(self, repo: Repo, path: str) -> None:
        self._repo = repo
        self._blobs = Blobs(repo)
        self.names = [path]
        # For each commit, the file's path and blob id there.
        self._found: dict[str, tuple[str, str] | None] = {}
        self._texts: dict[str, bytes] = {}
        self._searched: set[str] = set()
        self.bytes_read = 0
        self.unreadable: set[str] = set()

    def add_name(self, path: str) -> None:
        if path not in self.names:
            self.names.append(path)
            self._look_under(path, [commit for commit, found in self._found.items() if not found])

    def locate(self, commits: Iterable[str]) -> None:
        """Find the file in each commit, without reading it."""
        commits = list(dict.fromkeys(commits))
        for name in self.names:
            self._look_under(name, [commit for commit in commits if commit not in self._found])
        for commit in commits:
            self._found.setdefault(commit, None)

    def _look_under(self, name: str, commits: Sequence[str]) -> None:
        oids = look_up(self._repo, [(commit, name) for commit in commits])
        for commit, oid in zip(commits, oids, strict=True):
            if oid:
                self._found[commit] = (name, oid)

    def load(self, commits: Iterable[str]) -> None:
        """Read in bulk what the coming `text` calls need."""
        commits = list(commits)
        self.locate(commits)
        self._read(filter(None, map(self.oid, commits)))

    def _read(self, oids: Iterable[str]) -> None:
        for oid, content in self._blobs.stream(Entry(FILE, oid) for oid in oids if oid not in self._texts):
            if content is None:
                self.unreadable.add(oid)
                self._texts[oid] = as_text(b"")
            else:
                self.bytes_read += len(content)
                self._texts[oid] = as_text(content)

    def _where(self, commit: str) -> tuple[str, str] | None:
        if commit not in self._found:
            self.locate([commit])
        return self._found[commit]

    def oid(self, commit: str) -> str | None:
        return found[1] if (found := self._where(commit)) else None

    def can_read(self, commits: Iterable[str]) -> bool:
        return self.unreadable.isdisjoint(map(self.oid, commits))

    def path(self, commit: str) -> str:
        return found[0] if (found := self._where(commit)) else self.names[0]

    def text(self, commit: str, like: str | None = None) -> bytes:
        """No lines if the file is absent. With `like`, a commit that has the file, a rename is looked for."""
        if like and not self.oid(commit) and self.oid(like) and commit not in self._searched:
            self._searched.add(commit)
            if name := name_in(self._repo, commit, like, self.path(like)):
                self.add_name(name)
        oid = self.oid(commit)
        return self.blob(oid) if oid else as_text(b"")

    def blob(self, oid: str) -> bytes:
        self._read([oid])
        return self._texts[oid]

    def blob_at(self, commit: str, path: str) -> bytes:
        [oid] = look_up(self._repo, [(commit, path)])
        return self.blob(oid) if oid else as_text(read_file(self._repo, commit, path))
