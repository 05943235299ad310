"""The releases on the way from the fork's base to an upstream commit."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from msgspec import Struct

from merge_system.errors import MergeError
from merge_system.git import history
from merge_system.git.repo import Repo
from merge_system.git.tags import list_tags
from merge_system.git.worktree import name_some
from merge_system.plan.sides import Sides


class Release(Struct, frozen=True):
    name: str
    commit: str


class Route(NamedTuple):
    """`releases` has each after its ancestors, and ends in the target. `aside` are the tags that the target lacks."""

    releases: tuple[Release, ...]
    aside: list[str]


def find_route(repo: Repo, sides: Sides, ref: str, glob: str) -> Route:
    """`ref` is the name of `sides.upstream`. Several tags on one commit are one release."""
    tags = {name: oid for name, oid in list_tags(repo).items() if fnmatchcase(name, glob)}
    if not tags:
        raise MergeError(
            f"no tag matches '{glob}'. Quote the pattern, and fetch upstream's tags: git fetch --tags REMOTE"
        )
    ancestors = history.parents_of(repo, sides.upstream)
    aside = [name for name, oid in tags.items() if oid not in ancestors]
    if len(aside) == len(tags):
        raise MergeError(f"no tag that matches '{glob}' is on the way to {ref}. It lacks {name_some(aside)}.")
    names: dict[str, str] = {}
    # The shortest name wins, so `v2.0` is taken before `v2.0-rc3`.
    for name in sorted(tags, key=len):
        names.setdefault(tags[name], name)
    names[sides.upstream] = ref
    merged = (f"^{oid}" for oid in (*sides.bases, sides.squashed, sides.true_base) if oid)
    coming = history.parents_of(repo, sides.upstream, *merged)
    return Route(tuple(Release(names[oid], oid) for oid in reversed(list(coming)) if oid in names), aside)
