"""Forks that keep upstream in a folder, as `git subtree add` does.

git follows the files that it finds there, but leaves upstream's new ones at the root, and takes a file of the
fork's own, such as its README, for upstream's file of that name.
"""

from collections import Counter

from merge_system.git.objects import Edits, Tree
from merge_system.plan.survey import Survey
from merge_system.text.diff import similarity, split_lines


def find_prefix(survey: Survey) -> str:
    """The folder, with its slash, that has most of the base's files and more of them than the root. Else empty."""
    base, fork = survey.base, survey.fork
    holders: Counter[str] = Counter()
    for path in fork.keys() - base.keys():
        slash = 0
        while slash := path.find("/", slash) + 1:
            if path[slash:] in base:
                holders[path[:slash]] += 1
    for prefix, held in holders.most_common(1):
        if held * 2 > len(base) and held > len(_at_root(survey, [path for path in base if path in fork])):
            return prefix
    return ""


def moved_under(survey: Survey, prefix: str) -> tuple[Edits, Edits]:
    """Edits to the base and to upstream that put their files where the fork has them."""
    absent = [path for path in survey.base if path in survey.fork and prefix + path not in survey.fork]
    stayed = _at_root(survey, absent)
    # Upstream's new files go with the top folder that they are in.
    moved_tops = {path.partition("/")[0] for path in survey.base if prefix + path in survey.fork}
    staying_tops = {path.partition("/")[0] for path in stayed} - moved_tops

    def edits_to(tree: Tree) -> Edits:
        moving = [path for path in tree if path not in stayed and path.partition("/")[0] not in staying_tops]
        return dict.fromkeys(moving) | {prefix + path: tree[path] for path in moving}

    return edits_to(survey.base), edits_to(survey.upstream)


def _at_root(survey: Survey, paths: list[str]) -> set[str]:
    """Those of the base's `paths` at which the fork has the same file, and not one of its own with that name."""
    same = {path for path in paths if survey.fork[path] == survey.base[path]}
    differing = [path for path in paths if path not in same]
    survey.blobs.prefetch(tree[path] for tree in (survey.base, survey.fork) for path in differing)
    for path in differing:
        old, new = (split_lines(survey.blobs.read(tree[path]) or b"") for tree in (survey.base, survey.fork))
        if similarity(old, new) >= 0.5:
            same.add(path)
    return same
