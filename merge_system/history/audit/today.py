"""Today's tree: its files, the names that they had before, and where a word is."""

from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cache, cached_property

from merge_system.git.objects import Blobs, Entry, Tree, diff_trees, list_tree
from merge_system.git.repo import Repo
from merge_system.plan.file_kinds import is_lock_file
from merge_system.scan.account.live_text import LiveText
from merge_system.text.diff import is_binary, word_set


class Unreadable(Exception):
    """A version of a file is too large, or is missing from a partial clone. Nothing follows from what it lacks."""


class WordIndex:
    """Which files of a tree have each of some `words`. `unread` has the files that could not be searched."""

    def __init__(self, repo: Repo, tree: Tree, words: set[bytes]) -> None:
        self.unread: list[str] = []
        self._paths: dict[bytes, list[str]] = defaultdict(list)
        paths_by_blob = defaultdict(list)
        for path, entry in tree.items():
            if words and entry.is_file and not is_lock_file(path):
                paths_by_blob[entry.oid].append(path)
        for oid, content in Blobs(repo).stream(tree[paths[0]] for paths in paths_by_blob.values()):
            if content is None:
                self.unread += paths_by_blob[oid]
            elif not is_binary(content):
                for word in words & word_set(content):
                    self._paths[word] += paths_by_blob[oid]

    def count_files(self, word: bytes) -> int:
        return len(self._paths.get(word, ()))

    def files_with(self, words: Collection[bytes], share: float) -> list[str]:
        """The files that have at least that share of the words. Those with the rarest come first."""
        counts: Counter[str] = Counter()
        weights: dict[str, float] = defaultdict(float)
        for word in sorted(words):
            paths = self._paths.get(word, ())
            counts.update(paths)
            for path in paths:
                weights[path] += 1 / len(paths)
        found = [path for path, count in counts.items() if count >= share * len(words)]
        return sorted(found, key=lambda path: (-counts[path], -weights[path], path))


class Today:
    """The tree of `tip`, as seen from the commit `merge`. Each worker needs one of its own."""

    def __init__(self, repo: Repo, tip: str, tree: Tree, index: WordIndex, merge: str) -> None:
        self._repo, self._tip, self._merge = repo, tip, merge
        self.tree, self.index = tree, index
        self._blobs = Blobs(repo)
        self.text = cache(self._read_text)
        self.tree_at = cache(self._list_tree)
        self.index_at = cache(self._index_changed)

    def _read_text(self, path: str, entry: Entry | None) -> LiveText:
        content = self._blobs.read(entry)
        if content is None:
            raise Unreadable(path)
        return LiveText(path, content)

    def _list_tree(self, commit: str) -> Tree:
        return list_tree(self._repo, commit)

    def _index_changed(self, commit: str, names: frozenset[bytes]) -> WordIndex:
        """Of the commit's files that have changed since."""
        changed = {path: entry for path, entry in self.tree_at(commit).items() if self.tree.get(path) != entry}
        return WordIndex(self._repo, changed, set(names))

    @cached_property
    def _renames(self) -> dict[str, str]:
        return dict(diff_trees(self._repo, self._merge, self._tip, renames=True).renames)

    def path_of(self, path: str) -> str | None:
        """Today's name for a file of the merge."""
        if path in self.tree:
            return path
        return self._renames.get(path)
