"""The inventory of the fork's customisations: all that differs between the base and the fork."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from merge_system.config.settings import Config
from merge_system.git import trailers
from merge_system.git.attributes import with_attributes_of
from merge_system.git.history import Commit
from merge_system.git.merge import fetch_for_merges
from merge_system.git.objects import diff_trees
from merge_system.git.repo import Repo
from merge_system.history.delta.absorbed import Absorbed, UptakeCheck
from merge_system.history.delta.fork_history import ForkHistory, conflicts_of
from merge_system.history.delta.groups import group_paths
from merge_system.history.delta.patches import PatchItem
from merge_system.plan.sides import MAX_COMMITS, Sides, squashed_in
from merge_system.plan.starting_point import survey_merge
from merge_system.plan.survey import FileChange, Survey
from merge_system.plan.syncs import find_syncs
from merge_system.plugin import ScanContext, Scar
from merge_system.scan.runner import find_scars
from merge_system.text.display import count

Kind = Literal["added", "changed", "deleted", "renamed"]


class DeltaItem(Struct, frozen=True):
    """One customised file, under the fork's name for it. `added` and `removed` are None where it is not text."""

    path: str
    change: FileChange
    added: int | None
    removed: int | None
    absorbed: Absorbed
    absorbed_lines: int
    commits: Sequence[Commit] = ()
    past_conflicts: int = 0
    scars: Sequence[Scar] = ()
    is_traced: bool = False

    @property
    def kind(self) -> Kind:
        change = self.change
        if not change.base or not change.fork:
            return "added" if change.fork else "deleted"
        return "changed" if change.fork_path == change.base_path else "renamed"

    @property
    def size(self) -> int:
        return (self.added or 0) + (self.removed or 0)

    @property
    def conflicts(self) -> int:
        return self.past_conflicts + 1 if self.change.conflicted else self.past_conflicts


class DeltaGroup(Struct, frozen=True):
    """`items` start with those that cost most to carry."""

    name: str
    is_feature: bool
    items: Sequence[DeltaItem]

    @property
    def added(self) -> int:
        return sum(item.added or 0 for item in self.items)

    @property
    def removed(self) -> int:
        return sum(item.removed or 0 for item in self.items)

    @property
    def commits(self) -> list[Commit]:
        return list({commit.oid: commit for item in self.items for commit in item.commits}.values())

    @property
    def conflicts_now(self) -> int:
        return sum(1 for item in self.items if item.change.conflicted)

    @property
    def past_conflicts(self) -> int:
        return sum(item.past_conflicts for item in self.items)

    @property
    def scars(self) -> int:
        return sum(len(item.scars) for item in self.items)


class Delta(Struct, frozen=True):
    """`agreed` has the paths that both sides changed to the same end. `replayed` of `syncs` past syncs were counted.

    `patches` has the oldest first, and is None unless the fork is a queue.
    """

    sides: Sides
    paths: Sequence[str]
    whole: DeltaGroup
    groups: Sequence[DeltaGroup]
    agreed: Sequence[str]
    syncs: int
    replayed: int
    unchecked: Sequence[str]
    patches: Sequence[PatchItem] | None = None


def authors_of(commits: Iterable[Commit]) -> list[tuple[str, int]]:
    """Most commits first. Names that differ only in case are one person's."""
    spellings: dict[str, str] = {}
    return Counter(spellings.setdefault(commit.author.casefold(), commit.author) for commit in commits).most_common()


def take_delta(repo: Repo, sides: Sides, config: Config, paths: Sequence[str], syncs: int, *, trace: bool) -> Delta:
    """Give it a scratch view of the repository. With `trace`, every file's history is searched for scars."""
    with ThreadPoolExecutor(4) as pool:
        finding = pool.submit(find_syncs, repo, sides.fork, sides.upstream)
        reading = pool.submit(ForkHistory, repo, sides)
        # Rewrites put the fork's words into upstream's files, which would then seem to have absorbed them.
        survey = survey_merge(repo, sides, replace(config, rewrites=()))
        changes = [c for c in survey.files.values() if _is_customised(c) and is_within(paths, c.names)]
        # What lies outside the folder that holds upstream is no change to upstream.
        changes = [change for change in changes if change.path.startswith(sides.prefix)]
        past, history = finding.result(), reading.result()
        # After one squash, git's own base is stale for later syncs too. For a copy's first sync, git has none.
        squashed = any(squashed_in(made) or trailers.values(made.message, trailers.BASE) for made in history.commits)
        fetch_for_merges(repo, ((sync.base, sync.fork, sync.upstream) for sync in past[:syncs]))
        with with_attributes_of(repo, sides.fork, survey.fork, survey.blobs) as view:
            replays = [pool.submit(conflicts_of, view, sync, sides.prefix, squashed=squashed) for sync in past[:syncs]]
            items = _measure(survey, changes)
            conflicts = [found for replay in replays if (found := replay.result()) is not None]
    traced = {item.change.path for item in items if item.added and (trace or item.change.conflicted)}
    scars, unchecked = _scars(survey, config, history, changes, traced)
    for index, item in enumerate(items):
        names = history.names_of(item.change)
        items[index] = replace(
            item,
            commits=history.own_commits(names),
            past_conflicts=sum(1 for conflicted in conflicts if conflicted.intersection(names)),
            scars=scars.get(item.change.path, ()),
            is_traced=item.change.path in traced or not item.added,
        )
    if failed := len(replays) - len(conflicts):
        unchecked.append(f"git could not replay {count(failed, 'past sync')}")
    if len(history.commits) >= MAX_COMMITS:
        unchecked.append(f"commits, authors and scars come from the fork's newest {MAX_COMMITS:,} commits only")
    items.sort(key=lambda item: (-item.conflicts, not item.change.conflicted, -len(item.scars), -item.size, item.path))
    agreed = [path for path in _agreed(survey) if is_within(paths, [path])]
    whole = DeltaGroup("", False, items)
    return Delta(survey.sides, paths, whole, _grouped(items, config), agreed, len(past), len(conflicts), unchecked)


def _is_customised(change: FileChange) -> bool:
    return change.changed_by("fork") and bool(change.base or change.fork) and change.category != "A"


def is_within(paths: Sequence[str], names: Sequence[str]) -> bool:
    """Whether one of a file's `names` is at or below one of `paths`. No paths means all."""
    if not paths:
        return True
    return any(path in (".", name) or name.startswith(f"{path}/") for path in paths for name in names)


def _measure(survey: Survey, changes: Sequence[FileChange]) -> list[DeltaItem]:
    comparison = UptakeCheck(survey)
    survey.blobs.prefetch(entry for change in changes for entry in change.versions)
    items = []
    for change in changes:
        edit = comparison.edit(change)
        added, removed = (edit.added, edit.removed) if edit else (None, None)
        path = change.fork_path or change.base_path or change.path
        items.append(DeltaItem(path, change, added, removed, *comparison.uptake(change, edit)))
    return items


def _scars(
    survey: Survey, config: Config, history: ForkHistory, changes: Sequence[FileChange], traced: set[str]
) -> tuple[Mapping[str, list[Scar]], list[str]]:
    trees = (survey.base, survey.fork, survey.upstream, survey.merged)
    files = {change.path: change for change in changes}
    context = ScanContext(config, *trees, files, (), frozenset(), {}, survey.blobs, {**survey.history, "fork": history})
    found, failures = find_scars(context, traced)
    by_path = defaultdict(list)
    for scar in found:
        by_path[scar.path].append(scar)
    return by_path, failures


def _agreed(survey: Survey) -> list[str]:
    # A base that was only inferred may have swallowed a patch that upstream took from the fork.
    base = survey.base_id if survey.sides.squashed else survey.git_base_id or survey.base_id
    differing = {name for change in survey.files.values() if change.category != "A" for name in change.names}
    edits = diff_trees(survey.repo, base, survey.sides.fork).edits
    return sorted(path for path, entry in edits.items() if survey.upstream.get(path) == entry and path not in differing)


def _grouped(items: Sequence[DeltaItem], config: Config) -> list[DeltaGroup]:
    """Features first, then the groups that conflict most."""
    headings = group_paths({item.path: item.change.names for item in items}, config.features)
    heading_of = {path: heading for heading, paths in headings.items() for path in paths}
    members = defaultdict(list)
    for item in items:
        members[heading_of[item.path]].append(item)
    groups = [DeltaGroup(*heading, inside) for heading, inside in members.items()]
    return sorted(groups, key=lambda g: (not g.is_feature, -g.conflicts_now - g.past_conflicts, -len(g.items), g.name))
