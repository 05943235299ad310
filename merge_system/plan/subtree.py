"""Finding the folder that holds upstream's files, and measuring how well a folder matches them.

git follows the files that it finds in such a folder, but leaves upstream's new ones at the root, and takes a file of
the fork's own, such as its README, for upstream's file of that name.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator
from typing import NamedTuple

from merge_system.errors import MergeError
from merge_system.git.objects import Blobs, Edits, Tree
from merge_system.plan.copies import as_folder
from merge_system.text.diff import similarity
from merge_system.text.names import suffix

_SIMILAR = 0.5
_MAX_CANDIDATES = 8
# Unrelated projects have these in common.
_BOILERPLATE = re.compile(
    r"(?:^|/)(?:(?:un)?licen[cs]es?|copying|notice|code.of.conduct|\.git(?:ignore|attributes|keep)|\.editorconfig)"
    r"(?:[-._/][^/]*)?$",
    re.IGNORECASE,
)


class Likeness(NamedTuple):
    """How a folder compares with a tree of upstream's.

    `matched` counts the identical and similar files that are evidence of a copy, which a licence or an empty file is
    not. `comparable` is how many there could be: the files of the smaller of the two.
    """

    identical: int
    similar: int
    matched: int
    comparable: int

    @property
    def is_good(self) -> bool:
        return self.matched > 0 and self.matched * 2 >= self.comparable


def is_boilerplate(path: str) -> bool:
    return bool(_BOILERPLATE.search(path))


def files_under(tree: Tree, prefix: str) -> Tree:
    """By their paths within the folder."""
    if not prefix:
        return tree
    return {path.removeprefix(prefix): entry for path, entry in tree.items() if path.startswith(prefix)}


def with_upstream_names(copy: Tree, upstream_paths: Collection[str]) -> Tree:
    """Undo the renaming of a main folder, as from a template's src/template/ to src/shop/."""
    missing = defaultdict(list)
    for path in upstream_paths:
        if path not in copy:
            for folder, rest in _without_each_folder(path):
                missing[rest].append((folder, path))
    renames: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    unknown = [path for path in copy if path not in upstream_paths]
    for path in unknown:
        for folder, rest in _without_each_folder(path):
            for old_folder, old_path in missing.get(rest, ()):
                renames[old_folder, folder][path] = old_path
    renamed = max(renames.values(), key=len, default={})
    # In a large tree, a few files of the same names are a new package that is laid out like the others.
    if len(renamed) < 2 or len(renamed) * 10 < len(copy) - len(unknown):
        return copy
    return {renamed.get(path, path): entry for path, entry in copy.items()}


def _without_each_folder(path: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The name of each folder in the path, with the path that has a gap in its place."""
    names = path.split("/")
    for index, name in enumerate(names[:-1]):
        yield name, (*names[:index], "", *names[index + 1 :])


def compare(upstream: Tree, copy: Tree, blobs: Blobs) -> Likeness:
    renamed = with_upstream_names(copy, upstream)
    identical, similar = _copied_files(upstream, renamed, blobs)
    empty = blobs.add(b"").oid

    def telling(tree: Tree) -> set[str]:
        return {path for path, entry in tree.items() if entry.oid != empty and not is_boilerplate(path)}

    own = telling(renamed)
    matched = own & (identical | similar)
    if matched.isdisjoint(copy):
        # Only the renamed folder matches. That is a copy of one part of upstream, inside another project.
        matched = set()
    return Likeness(len(identical), len(similar), len(matched), min(len(telling(upstream)), len(own)))


def _copied_files(upstream: Tree, copy: Tree, blobs: Blobs) -> tuple[set[str], set[str]]:
    """The identical and the similar files, as against files of the fork's own with the same names."""
    common = upstream.keys() & copy.keys()
    identical = {path for path in common if upstream[path].oid == copy[path].oid}
    differing = common - identical
    blobs.prefetch(tree[path] for path in differing for tree in (upstream, copy))
    similar = {path for path in differing if is_similar(blobs.content(upstream[path]), blobs.content(copy[path]))}
    return identical, similar


def is_similar(theirs: bytes, ours: bytes) -> bool:
    if not theirs or not ours:
        return False
    return similarity(telling_lines(theirs), telling_lines(ours)) >= _SIMILAR


def telling_lines(content: bytes) -> list[bytes]:
    """Without indentation and line ends, and without the lines that are only punctuation."""
    return [line.strip() for line in content.split(b"\n") if line.strip(b" \t\r(){}[],;")]


def candidate_prefixes(upstream_paths: Container[str], fork: Tree) -> list[str]:
    """The folders, and the root, that have many of upstream's paths below them. The likeliest comes first."""
    holders = _count_holders(upstream_paths, fork)
    holders[""] = sum(1 for path in fork if path in upstream_paths)
    most = max(holders.values())
    return [prefix for prefix, held in holders.most_common(_MAX_CANDIDATES) if held and held * 10 >= most]


def _count_holders(upstream_paths: Container[str], fork_paths: Iterable[str]) -> Counter[str]:
    """For each folder, with its slash, how many of upstream's paths are below it.

    A path that upstream has itself counts for none: its examples/app/README.md makes no copy of examples/app.
    """
    holders: Counter[str] = Counter()
    for path in fork_paths:
        if path in upstream_paths:
            continue
        slash = path.find("/")
        while slash >= 0:
            if path[slash + 1 :] in upstream_paths:
                holders[path[: slash + 1]] += 1
                break
            slash = path.find("/", slash + 1)
    return holders


def only_copy(prefixes: Collection[str], usual: str | None) -> str:
    """The one folder that holds upstream. Among several, only the config's may be chosen without asking."""
    if len(prefixes) == 1:
        return next(iter(prefixes))
    if usual is not None and usual in prefixes:
        return usual
    folders = sorted(map(as_folder, prefixes))
    raise MergeError(
        f"the fork has several copies of upstream: {', '.join(folders)}. Name the one to sync with --prefix DIR."
    )


def find_moved(base: Tree, fork: Tree) -> str:
    """For a fork that began as upstream: the folder to which it has moved most of the base's files. Else empty."""
    holders = _count_holders(base, fork)
    held = max(holders.values(), default=0)
    if held * 2 <= len(base) or held <= len(base.items() & fork.items()):
        return ""
    # A file that is still in its place has only been copied, however much it has been edited since.
    in_place = base.keys() & fork.keys()
    stayed = [path for path in in_place if not is_boilerplate(path)]
    moved_to = []
    for prefix, count in holders.items():
        if count == held and sum(prefix + path in fork for path in base.keys() - in_place) > len(stayed):
            moved_to.append(prefix)
    return only_copy(moved_to, None) if moved_to else ""


def moved_under(prefix: str, base: Tree, fork: Tree, upstream: Tree, blobs: Blobs) -> tuple[Edits, Edits]:
    """Edits to the base and to upstream that put their files where a fork has moved them."""
    identical, similar = _copied_files(base, fork, blobs)
    moved = {path for path in base if prefix + path in fork}
    staying = _left_at_root(base.keys() | upstream.keys(), moved, (identical | similar) - moved)

    def edits_to(tree: Tree) -> Edits:
        moving = [path for path in tree if path not in staying]
        return dict.fromkeys(moving) | {prefix + path: tree[path] for path in moving}

    return edits_to(base), edits_to(upstream)


def _left_at_root(paths: set[str], moved: set[str], stayed: set[str]) -> set[str]:
    """The base's and upstream's files that stay where they are, in a fork that moved only a part of upstream."""
    if not stayed:
        return set()
    # Other files go with the top folder that they are in. Where that is new, only types of file that all moved go.
    moved_tops = set(map(_top, moved))
    moved_types = set(map(suffix, moved)) - set(map(suffix, stayed))
    staying_tops = {_top(path) for path in paths if suffix(path) not in moved_types} - moved_tops
    return stayed | {path for path in paths if _top(path) in staying_tops}


def _top(path: str) -> str:
    return path.partition("/")[0]
