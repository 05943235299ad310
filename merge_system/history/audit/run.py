"""An audit's steps: find what each sync lost, follow that to today's tree, and confirm what has no successor."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property

from merge_system.config.settings import ConfigSource
from merge_system.errors import MergeError
from merge_system.git import history
from merge_system.git.installation import git_version
from merge_system.git.objects import Blobs, Tree, list_tree, present_objects
from merge_system.git.partial import fetch_changes
from merge_system.git.programs import configured_commands
from merge_system.git.repo import Repo
from merge_system.history.audit.confirm import Confirmed, confirm
from merge_system.history.audit.fates import Successor
from merge_system.history.audit.findings import Audit, Basis, Missing, NotChecked, as_missing, as_settled, in_order
from merge_system.history.audit.follow import Outcome, follow, searched_names
from merge_system.history.audit.later_history import Repairs, UpstreamsChanges, with_successor
from merge_system.history.audit.losses import UNREADABLE, SyncLosses, find_losses
from merge_system.history.audit.needs import without_unneeded
from merge_system.history.audit.today import Today, Unreadable, WordIndex
from merge_system.history.copies import sides_of_copy, with_squashed_pulls
from merge_system.history.rebased.find import QueueHistory
from merge_system.history.verify import commit_subject
from merge_system.plan.file_kinds import file_type
from merge_system.plan.sides import Sides
from merge_system.plan.syncs import Sync, find_syncs, guess_upstream, named_upstream
from merge_system.system.progress import Progress, quiet, spread_counting
from merge_system.system.results import ResultCache

# For this long, a change that other code has replaced is listed, since the fork may not have noticed yet.
_RECENT_SECONDS = 60 * 24 * 3600
_REBASED = "the fork is rebased on upstream, which leaves no merge to audit. `merge verify` judges its last rebase"
_MERGE_SETTINGS = "merge.default merge.renames merge.renameLimit merge.directoryRenames merge.renormalize".split()


def audit(
    repo: Repo, revision: str, upstream: str | None, limit: int, config: ConfigSource, progress: Progress
) -> Audit:
    tip = repo.commit(revision)
    progress("Looking for past syncs")
    named = repo.commit(upstream) if upstream else None
    if base := QueueHistory(repo, tip, revision, named).rebased_base():
        # The merges below the queue are upstream's own, and must not pass for the fork's syncs.
        return Audit(tip, named or base, 0, 0, (), (NotChecked(tip, _REBASED),))
    theirs = named or guess_upstream(repo, tip)
    if theirs is None:
        if history.is_shallow(repo):
            raise MergeError("this shallow clone has no past syncs to look at. Run `git fetch --unshallow`.")
        return Audit(tip, "", 0, 0, (), ())

    results = ResultCache("audit", config.content, config.named_path, _git_setup(repo))
    is_guessed = not upstream and theirs != named_upstream(repo)
    # A commit after `tip` may waive a loss.
    key = (tip, theirs, is_guessed, limit, repo.find_commit("HEAD"))
    found = results.load(key, Audit)
    if found is None:
        found = _Auditor(repo, tip, theirs, config, progress, results).audit(limit, is_guessed=is_guessed)
        if not found.unchecked:
            results.save(key, found)
        results.remove_old()
    return found


def _git_setup(repo: Repo) -> list[object]:
    """What decides, beside the commits, how git merges them and how much history it sees."""
    found: list[object] = [git_version(repo), configured_commands(repo)]
    found += [repo.setting(name) for name in _MERGE_SETTINGS]
    for name in ("shallow", "info/attributes", "info/grafts"):
        path = repo.common_dir / name
        found.append(path.read_bytes() if path.is_file() else None)
    return found


class _Auditor:
    def __init__(
        self, repo: Repo, tip: str, upstream: str, config: ConfigSource, progress: Progress, results: ResultCache
    ) -> None:
        self._repo, self._tip, self._upstream = repo, tip, upstream
        self._config, self._progress, self._results = config, progress, results
        self._gaps: list[NotChecked] = []

    def __getstate__(self) -> dict[str, object]:
        """For a spawned worker, which has no terminal to show progress on."""
        return vars(self) | {"_progress": quiet}

    @cached_property
    def _tree(self) -> Tree:
        return list_tree(self._repo, self._tip)

    @cached_property
    def _copy(self) -> Sides | None:
        return sides_of_copy(self._repo, self._tip, self._upstream)

    def audit(self, limit: int, *, is_guessed: bool = False) -> Audit:
        all_syncs = find_syncs(self._repo, self._tip, self._upstream)
        if self._copy:
            all_syncs = with_squashed_pulls(self._repo, self._copy, all_syncs)
        syncs = all_syncs[:limit]
        for_all_syncs = ((sync.base, tip) for sync in syncs for tip in (sync.fork, sync.upstream, sync.result))
        fetch_changes(self._repo, for_all_syncs)
        found = spread_counting(self._losses_of, syncs, self._progress, "Scanning past syncs")
        for sync, losses in zip(syncs, found, strict=True):
            self._gaps += [NotChecked(sync.result, reason, path) for path, reason in losses.unchecked]

        outcomes = self._follow_all([pair for pair in zip(syncs, found, strict=True) if pair[1].losses])
        outcomes = self._with_later_history(outcomes, syncs)
        missing, disproved = self._confirm_all([outcome for outcome in outcomes if not outcome.successor])
        settled = [as_settled(outcome) for outcome in (*outcomes, *disproved) if outcome.successor]
        gaps = list(dict.fromkeys(self._gaps))
        basis = None
        if syncs:
            upstream = history.read_commit(self._repo, self._upstream)
            basis = Basis(upstream, history.read_commit(self._repo, syncs[0].result), is_guessed)
        return Audit(self._tip, self._upstream, len(syncs), len(all_syncs) - len(syncs), missing, gaps, settled, basis)

    def _losses_of(self, sync: Sync) -> SyncLosses:
        repo = self._repo
        try:
            subject = commit_subject(repo, history.read_commit(repo, sync.result), sync.fork, sync.upstream)
            kept = self._results.load(subject, SyncLosses)
            # A base that git made from several, or a rewritten file, went with the command that made it.
            if kept and (not kept.losses or present_objects(repo, kept.blob_ids()) == kept.blob_ids()):
                return kept
            losses = find_losses(repo, subject, self._config)
        except MergeError as error:
            return SyncLosses(unchecked=(("", str(error)),))
        except Exception as error:
            # As with a scanner, a crash on one input must not hide the results for the others.
            return SyncLosses(unchecked=(("", f"the scan crashed: {error!r}"),))
        if not losses.unchecked:
            self._results.save(subject, losses)
        return losses

    def _follow_all(self, found: Sequence[tuple[Sync, SyncLosses]]) -> list[Outcome]:
        self._progress("Reading today's files")
        losses = [loss for _, own in found for loss in own.losses]
        index = WordIndex(self._repo, self._tree, searched_names(losses, Blobs(self._repo)))
        times = history.commit_times(self._repo, {self._tip, *(sync.result for sync, _ in found)})

        def follow_sync(pair: tuple[Sync, SyncLosses]) -> tuple[list[Outcome], list[NotChecked]]:
            sync, own = pair
            today = Today(self._repo, self._tip, self._tree, index, sync.result)
            is_recent = times[self._tip] - times[sync.result] < _RECENT_SECONDS
            outcomes, gaps = [], []
            for loss in own.losses:
                try:
                    outcomes.append(follow(today, sync, loss, is_recent=is_recent))
                except Unreadable as error:
                    gaps.append(NotChecked(sync.result, UNREADABLE, str(error)))
            with suppress(Unreadable):
                outcomes = without_unneeded(today, outcomes)
            return outcomes, gaps

        outcomes = []
        for followed, gaps in spread_counting(follow_sync, found, self._progress, "Following the losses of syncs"):
            outcomes += followed
            self._gaps += gaps
        if not all(outcome.successor for outcome in outcomes):
            reason = "it is too large or is not in this clone, so it was not searched for moved code"
            self._gaps += [NotChecked("", reason, path) for path in index.unread if file_type(path) == "source"]
        return outcomes

    def _with_later_history(self, outcomes: Sequence[Outcome], syncs: Sequence[Sync]) -> list[Outcome]:
        self._progress("Looking for later repairs")
        prefix = self._copy.prefix if self._copy else ""
        upstreams = UpstreamsChanges(self._repo, syncs, self._tree, self._config.parse(), prefix)
        revised = []
        for outcome in outcomes:
            if outcome.loss.side == "upstream" and not outcome.successor:
                outcome = upstreams.apply(outcome)
            revised.append(outcome)
        commits = history.commits_between(self._repo, self._tip, self._upstream)
        repairs = Repairs(self._repo, commits, [outcome for outcome in revised if not outcome.successor])
        return [outcome if outcome.successor else repairs.apply(outcome) for outcome in revised]

    def _confirm_all(self, outcomes: Sequence[Outcome]) -> tuple[list[Missing], list[Outcome]]:
        """What is missing, and the outcomes in which the account found the changes after all."""
        read_commit = cache(lambda oid: history.read_commit(self._repo, oid))
        missing, disproved = [], []
        confirmations = spread_counting(self._confirm, outcomes, self._progress, "Making patches")
        for outcome, confirmed in zip(outcomes, confirmations, strict=True):
            if confirmed is None:
                self._gaps.append(NotChecked(outcome.sync.result, UNREADABLE, outcome.path))
            elif outcome.absences and not confirmed.absences:
                disproved.append(with_successor(outcome, Successor("rewritten", outcome.path)))
            else:
                missing.append(as_missing(outcome, confirmed, read_commit(outcome.sync.result)))
        return in_order(missing), disproved

    def _confirm(self, outcome: Outcome) -> Confirmed | None:
        """It depends on no other file of today's, so it holds until this one changes."""
        entry = self._tree.get(outcome.path)
        key = (outcome, entry)
        confirmed = self._results.load(key, Confirmed)
        if confirmed is None:
            try:
                confirmed = confirm(Blobs(self._repo), outcome, entry)
            except Unreadable:
                return None
            self._results.save(key, confirmed)
        return confirmed
