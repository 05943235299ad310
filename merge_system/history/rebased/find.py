"""Finding the rebase that made a queue of patches: the commit that it stands on, and the tip that it had before."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from msgspec import Struct

from merge_system.errors import MergeError
from merge_system.git import history, refs, trailers
from merge_system.git.changes import built_on
from merge_system.git.history import Commit
from merge_system.git.reflog import ReflogEntry, read_reflog
from merge_system.git.repo import Repo
from merge_system.history.ledger.entries import RunHistory
from merge_system.history.ledger.store import read_ledger
from merge_system.history.rebased.patches import PatchPairs
from merge_system.plan.sides import MAX_COMMITS, squashed_in
from merge_system.plan.syncs import upstream_branches

# The trailer in which a waiver's commit names its rebase: the old tip, and then the new base.
REBASE_TRAILER = "Merge-Rebase"

_MAIN_LINES = (
    "refs/remotes/origin/HEAD",
    "refs/remotes/origin/main",
    "refs/remotes/origin/master",
    "refs/heads/main",
    "refs/heads/master",
)
_NAMED = "as named"


class Rebase(Struct, frozen=True):
    """The commits up to `old` were replayed on `onto`, which gave `result`. Later work leads from there to `tip`.

    `source` says how `old` was found. `old_base` is upstream's commit below the old queue, if `onto` lacks it.
    `runs` are the committed runs of `merge --rebase` that made the queue. `upstream_tips` are the known
    branches of upstream's. With `is_onto_main_line`, the base may as well be a commit of the fork's.
    """

    old: str
    onto: str
    result: str
    tip: str
    source: str
    is_onto_guessed: bool = False
    old_base: str | None = None
    runs: tuple[RunHistory, ...] = ()
    upstream_tips: tuple[str, ...] = ()
    is_onto_main_line: bool = False

    def patches(self, repo: Repo) -> list[Commit]:
        """Those of the old queue, newest first."""
        upstream = (f"^{oid}" for oid in (self.onto, self.old_base) if oid)
        return history.list_commits(repo, "--no-merges", "--topo-order", self.old, *upstream)


class UnknownOldTip(MergeError):
    def __init__(self, tip: str, onto: str) -> None:
        super().__init__(
            f"nothing was checked: {tip[:10]} stands on upstream's {onto[:10]} with no merge, as after a rebase, and "
            "neither the ledger, the reflog nor a remote branch has the fork's tip from before that. "
            "Name that commit with --fork REV."
        )


class QueueHistory:
    """What this clone knows of the past of one tip. `name` is what the user called it."""

    def __init__(self, repo: Repo, tip: str, name: str, upstream: str | None = None) -> None:
        self._repo = repo
        self._tip = tip
        self._name = name
        self._upstream = upstream

    def last_rebase(self) -> Rebase | None:
        """The last one that changed the base. A tidy-up on the same base counts as part of it."""
        onto = self.onto
        if onto is None:
            return self._rebase_by_patches()
        if not self.is_queue_on(onto):
            return None
        for old, source in self._old_tips(onto):
            if not history.is_ancestor(self._repo, old, onto):
                return self._rebase(old, onto, source)
        return None

    def rebase_from(self, old: str) -> Rebase | None:
        """The rebase whose old tip is `old`. None if the two commits are not related in that way."""
        repo, onto = self._repo, self.onto
        if history.is_ancestor(repo, old, self._tip):
            return None
        if onto and not history.is_ancestor(repo, onto, old):
            return self._rebase(old, onto, _NAMED) if self.is_queue_on(onto) else None
        base = PatchPairs(repo, old, self._tip).likely_base()
        if base is None or not self.is_queue_on(base):
            return None
        if not history.is_ancestor(repo, base, old):
            return None if self._upstream else self._rebase(old, base, _NAMED, is_guess=True)
        # The base is the same. Only the reflog tells a tidy-up from a branch whose commits were picked.
        if any(entry.oid == old for entry in self._reflog):
            return self._rebase(old, base, _NAMED)
        return None

    @cached_property
    def onto(self) -> str | None:
        """The newest commit on the tip's own line that is known to be upstream's."""
        return self._base_on(self._line)

    def is_queue_on(self, onto: str) -> bool:
        """Whether all commits since `onto` grow from it. They do not in a fork that merges or squashes upstream."""
        commits = history.commits_between(self._repo, self._tip, onto)
        inside = {onto, *(commit.oid for commit in commits)}
        return all(inside.issuperset(commit.parents) and not squashed_in(commit) for commit in commits)

    def rebased_base(self) -> str | None:
        """`onto`, if the fork is a queue that has surely been rebased, even where its old tip is gone."""
        onto = self.onto
        if onto is None or not self.is_queue_on(onto):
            return None
        if not self._upstream_tips and self._is_on_main_line(onto):
            return None
        return onto if self.has_patch_older_than(onto) or self.last_rebase() else None

    def has_patch_older_than(self, onto: str) -> bool:
        """A commit that was written before its base was made has been rebased."""
        made = history.commit_times(self._repo, [onto])[onto]
        patches = history.authorships(self._repo, self._tip, f"^{onto}").values()
        return any(int(patch.time or made) < made for patch in patches)

    def is_upstreams(self, commit: str) -> bool:
        return any(history.is_ancestor(self._repo, commit, tip) for tip in self._upstream_tips)

    def is_made_by_rebase(self, commit: str) -> bool:
        return any(entry.oid == commit and entry.rebased_onto for entry in self._reflog)

    def is_topic_branch(self, onto: str) -> bool:
        """Whether the tip is work on top of a main line that already stands on `onto` with patches of its own."""
        if self._branch in _MAIN_LINES:
            return False
        for main in self._main_tips.values():
            if history.is_ancestor(self._repo, self._tip, main):
                continue
            shared = history.merge_bases(self._repo, main, self._tip)
            if shared and shared[0] != onto and history.is_ancestor(self._repo, onto, shared[0]):
                return True
        return False

    def is_main_line(self) -> bool:
        return self._tip in self._main_tips.values()

    def has_waiver_for_rebase(self) -> bool:
        return any(onto == self.onto for _, _, onto in self._noted)

    @cached_property
    def _line(self) -> list[Commit]:
        return self._line_of(self._tip)

    def _line_of(self, tip: str) -> list[Commit]:
        return history.list_commits(self._repo, "--first-parent", f"--max-count={MAX_COMMITS}", tip)

    @cached_property
    def _upstream_tips(self) -> list[str]:
        """Without a remote called upstream, a branch of that name."""
        tips = upstream_branches(self._repo)
        for name in ("refs/heads/upstream", "refs/remotes/origin/upstream"):
            if not tips and (branch := self._repo.find_commit(name)):
                tips = [branch]
        return [self._upstream, *tips] if self._upstream else tips

    @cached_property
    def _main_tips(self) -> dict[str, str]:
        return {name: oid for name in _MAIN_LINES if (oid := self._repo.find_commit(name))}

    @cached_property
    def _branch(self) -> str:
        """The ref whose reflog tells of the tip. For a commit that is named by its id, the current branch."""
        return refs.full_name(self._repo, self._name) or refs.full_name(self._repo, "HEAD")

    @cached_property
    def _reflog(self) -> list[ReflogEntry]:
        return read_reflog(self._repo, self._branch) if self._branch else []

    @cached_property
    def _remote_branch(self) -> str:
        return f"refs/remotes/origin/{self._branch.removeprefix('refs/heads/')}"

    @cached_property
    def _runs(self) -> list[RunHistory]:
        """Those whose result is on the tip's line."""
        on_line = {commit.oid for commit in self._line}
        return [own for own in self._committed_runs if own.commit in on_line]

    @cached_property
    def _committed_runs(self) -> list[RunHistory]:
        """The runs of `merge --rebase` that stand, newest first."""
        runs = []
        for own in read_ledger(self._repo).runs:
            is_rebase = any(item.kind == "apply" and item.choice == "rebase" for item in own.operations)
            if is_rebase and own.state == "committed":
                runs.append(own)
        return runs

    @cached_property
    def _noted(self) -> list[tuple[str, str, str]]:
        """Each waiver's commit, with the old tip and the base that it names. Newest first."""
        noted = []
        for commit in self._line:
            for value in trailers.values(commit.message, REBASE_TRAILER):
                old, _, onto = value.partition(" ")
                noted.append((commit.oid, old, onto))
        return noted

    def _base_on(self, line: list[Commit]) -> str | None:
        bases = {own.run.upstream for own in self._committed_runs}
        bases.update(onto for _, _, onto in self._noted)
        for upstream in self._upstream_tips:
            bases.update(history.merge_bases(self._repo, line[0].oid, upstream))
        # A rebase may go to a release that none of the fetched branches has. What --upstream names is final.
        logged = {} if self._upstream and line is self._line else self._logged_bases
        for commit in line:
            if commit.oid in bases:
                return commit.oid
            if commit.oid in logged and self._is_new_base(commit.oid, logged[commit.oid]):
                return commit.oid
        return None

    @cached_property
    def _logged_bases(self) -> dict[str, str]:
        """The commits that the branch was rebased onto, each with the tip from before the first such rebase."""
        return {onto: before.oid for entry, before in pairwise(self._reflog) if (onto := entry.rebased_onto)}

    def _is_new_base(self, onto: str, before: str) -> bool:
        """Not so for a tidy-up, nor for a rebase on the fork's own main line or on what a colleague has pushed."""
        if history.is_ancestor(self._repo, onto, before):
            return False
        return not self._upstream_tips or not self._is_on_main_line(onto)

    def _is_on_main_line(self, onto: str) -> bool:
        """Whether the fork's main line or its remote branch has `onto`, other than through this branch's commits."""
        repo = self._repo
        pushed = [entry.oid for entry in read_reflog(repo, self._remote_branch)]
        if self._branch not in _MAIN_LINES:
            pushed += [oid for oid in self._main_tips.values() if not history.is_ancestor(repo, self._tip, oid)]
        return bool(built_on(repo, onto, pushed).difference(entry.oid for entry in self._reflog))

    def _old_tips(self, onto: str) -> Iterator[tuple[str, str]]:
        """The commits that may have been the tip before the queue came to `onto`, the surest first, with the source."""
        repo = self._repo
        for own in self._runs:
            if own.run.upstream == onto and repo.find_commit(own.run.fork):
                yield own.run.fork, f"from the ledger's run {own.run.id}"
        if old := self._before_in_reflog(self._reflog, onto):
            yield old, f"from the reflog of {refs.short_name(self._branch)}"
        for commit, noted_old, noted_onto in self._noted:
            if noted_onto == onto and (old := repo.find_commit(noted_old)):
                yield old, f"from the waiver in {commit[:10]}"
        for name, old in self._other_branches():
            if not history.is_ancestor(repo, onto, old) and self._shares_patch(old, onto):
                yield old, f"which {refs.short_name(name)} still has"
        if old := self._before_in_reflog(read_reflog(repo, self._remote_branch), onto):
            yield old, f"from the reflog of {refs.short_name(self._remote_branch)}"

    def _other_branches(self) -> Iterator[tuple[str, str]]:
        """Those that keep the old tip until the rebase is pushed with force."""
        for name in (self._remote_branch, refs.full_name(self._repo, f"{refs.short_name(self._branch)}@{{push}}")):
            if name and (oid := self._repo.find_commit(name)):
                yield name, oid
        yield from self._main_tips.items()

    def _before_in_reflog(self, reflog: list[ReflogEntry], onto: str) -> str | None:
        """The branch's last state without `onto`, if the tip can be shown to come from it."""
        repo = self._repo
        queue = {commit.oid for commit in history.commits_between(repo, self._tip, onto)} or {onto}
        own = [index for index, entry in enumerate(reflog) if entry.oid in queue]
        if not own:
            return None
        with_base = built_on(repo, onto, [entry.oid for entry in reflog])
        is_unbroken = True
        # Start where the branch first had one of these commits. What came between was given up with a reset.
        for entry, before in pairwise(reflog[own[-1] :]):
            if entry.is_reset and not history.is_ancestor(repo, entry.oid, before.oid):
                is_unbroken = False
            if before.oid in with_base:
                continue
            is_logged = is_unbroken and entry.rebased_onto is not None
            return before.oid if is_logged or self._shares_patch(before.oid, onto) else None
        return None

    def _shares_patch(self, old: str, onto: str) -> bool:
        queue = history.authorships(self._repo, self._tip, f"^{onto}", f"^{old}")
        return not set(queue.values()).isdisjoint(history.authorships(self._repo, old, f"^{self._tip}").values())

    def _rebase_by_patches(self) -> Rebase | None:
        """Where no commit is known to be upstream's, only the patches that another branch has too show a rebase."""
        for name, old in self._other_branches():
            base = PatchPairs(self._repo, old, self._tip).likely_base()
            if base and not history.is_ancestor(self._repo, base, old) and self.is_queue_on(base):
                return self._rebase(old, base, f"which {refs.short_name(name)} still has", is_guess=True)
        return None

    def _rebase(self, old: str, onto: str, source: str, *, is_guess: bool = False) -> Rebase:
        runs = [own for own in self._committed_runs if own.run.upstream == onto]
        runs = [own for own in runs if own.run.fork == old or own in self._runs]
        old_base = self._base_on(self._line_of(old))
        if old_base and (old_base == old or history.is_ancestor(self._repo, old_base, onto)):
            old_base = None
        result = self._result(old, onto)
        if any(own.commit == result and own.run.fork == old for own in runs):
            # `merge --rebase` replays the old release's own commits too, and has said so.
            old_base = None
        return Rebase(
            old,
            onto,
            result,
            self._tip,
            source,
            is_onto_guessed=is_guess,
            old_base=old_base,
            runs=tuple(runs),
            upstream_tips=tuple(self._upstream_tips),
            is_onto_main_line=self._is_on_main_line(onto),
        )

    def _result(self, old: str, onto: str) -> str:
        """The newest commit that the rebase or a tidy-up made. What follows it is later work."""
        made = {entry.oid for entry in self._reflog if entry.rebased_onto}
        made.update(own.commit for own in self._runs)
        if last := PatchPairs(self._repo, old, self._tip).last_replayed():
            made.add(last)
        for commit in self._line:
            if commit.oid in made:
                return commit.oid
            if commit.oid == onto:
                break
        waivers = [commit for commit, _, noted_onto in self._noted if noted_onto == onto]
        return waivers[-1] if waivers else self._tip
