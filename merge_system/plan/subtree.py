"""Forks that keep upstream in a folder, as `git subtree add` does.

git follows the files that it finds there, but leaves upstream's new ones at the root, and takes a file of the
fork's own, such as its README, for upstream's file of that name.
"""

from collections import Counter

from merge_system.git import history
from merge_system.git.objects import Edits, Tree
from merge_system.plan.survey import Survey
from merge_system.text.diff import similarity, split_lines
from merge_system.text.names import suffix


def find_prefix(survey: Survey) -> str:
    """The folder, with its slash, that has more of the base's files than the root. Else empty.

    It must have most of them, unless the fork is a project of its own, which may keep only a part of a library.
    """
    base, fork = survey.base, survey.fork
    holders = _count_holders(base, fork)
    if not holders:
        return ""
    held = max(holders.values())
    unchanged_at_root = len(base.items() & fork.items())
    if held <= unchanged_at_root:
        return ""
    has_most = held * 2 > len(base)
    if not has_most and not _has_own_start(survey):
        return ""
    prefix = _oldest(survey, sorted(folder for folder, count in holders.items() if count == held))
    if not has_most:
        held = len(_copies(survey, prefix))
    return prefix if held > len(_copies(survey, "")) else ""


def _count_holders(base: Tree, fork: Tree) -> Counter[str]:
    """For each folder of the fork's, with its slash, how many of the base's paths are new below it."""
    holders: Counter[str] = Counter()
    for path in fork.keys() - base.keys():
        slash = path.find("/")
        while slash >= 0:
            if path[slash + 1 :] in base:
                holders[path[: slash + 1]] += 1
            slash = path.find("/", slash + 1)
    return holders


def moved_under(survey: Survey, prefix: str) -> tuple[Edits, Edits]:
    """Edits to the base and to upstream that put their files where the fork has them."""
    staying: set[str] = set()
    own: Edits = {}
    if _has_own_start(survey):
        # Where the folder lacks upstream's licence, git would take the fork's own for that one, renamed.
        pruned = (path for path in survey.base if prefix + path not in survey.fork)
        own = {path: survey.fork[path] for path in pruned if path in survey.fork}
    else:
        staying = _left_at_root(survey, prefix)

    def edits_to(tree: Tree) -> Edits:
        moving = [path for path in tree if path not in staying]
        return dict.fromkeys(moving) | dict(own) | {prefix + path: tree[path] for path in moving}

    return edits_to(survey.base), edits_to(survey.upstream)


def _oldest(survey: Survey, folders: list[str]) -> str:
    """Of folders that hold as much of upstream, the one that the fork made first. The others are copies."""
    if len(folders) == 1:
        return folders[0]
    samples = {}
    for folder in folders:
        one_file = min(folder + path for path in survey.base if folder + path in survey.fork)
        samples[one_file] = folder
    commits = history.commits_between(survey.repo, survey.sides.fork, *survey.sides.bases)[::-1]
    # The paths come in the order in which they were first added.
    added = history.touches(survey.repo, commits, samples, kinds="A")
    return next((samples[path] for path in added), folders[0])


def _has_own_start(survey: Survey) -> bool:
    """Whether the fork began without upstream. Then its root is its own, even where a licence looks alike."""
    sides = survey.sides
    return bool(history.parents_of(survey.repo, "--first-parent", "--max-parents=0", sides.fork, f"^{sides.upstream}"))


def _left_at_root(survey: Survey, prefix: str) -> set[str]:
    """The base's and upstream's files that stay where they are, in a fork that moved only a part of upstream."""
    moved = {path for path in survey.base if prefix + path in survey.fork}
    stayed = _copies(survey, "") - moved
    if not stayed:
        return set()
    # Other files go with the top folder that they are in. Where that is new, only types of file that all moved go.
    moved_tops = set(map(_top, moved))
    moved_types = set(map(suffix, moved)) - set(map(suffix, stayed))
    paths = survey.base.keys() | survey.upstream.keys()
    staying_tops = {_top(path) for path in paths if suffix(path) not in moved_types} - moved_tops
    return stayed | {path for path in paths if _top(path) in staying_tops}


def _top(path: str) -> str:
    return path.partition("/")[0]


def _copies(survey: Survey, prefix: str) -> set[str]:
    """The base's files that the fork has under `prefix`, as against files of its own with the same names."""
    pairs = {
        path: (old, survey.fork[prefix + path]) for path, old in survey.base.items() if prefix + path in survey.fork
    }
    same = {path for path, (old, new) in pairs.items() if old == new}
    differing = pairs.keys() - same
    survey.blobs.prefetch(entry for path in differing for entry in pairs[path])
    for path in differing:
        old_lines, new_lines = (split_lines(survey.blobs.content(entry)) for entry in pairs[path])
        if similarity(old_lines, new_lines) >= 0.5:
            same.add(path)
    return same
