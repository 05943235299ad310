"""`merge fix`: make the repairs that findings offer, show them, or take them back."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from merge_system.apply.branch_move import require_no_move
from merge_system.apply.fixes import versions_of, without_fixes, working_tree, write_working_files
from merge_system.apply.ledger_records import record_fixes, recorded_fixes
from merge_system.apply.run import merge_commit_of
from merge_system.apply.series import require_no_series
from merge_system.apply.state import exclusive, load_state
from merge_system.apply.unsaved import UnsavedTexts
from merge_system.commands.answer import take_steps
from merge_system.commands.session import Session
from merge_system.commands.status import status
from merge_system.commands.verify import verify_pending
from merge_system.config.settings import find_config
from merge_system.decide.decisions import Decisions, Fix, Plan
from merge_system.decide.offers import Offer, offers_in
from merge_system.decide.repairs import checked_patches, make_repairs, with_ids
from merge_system.decide.review import Review, review_plan
from merge_system.decide.steps import Step
from merge_system.errors import MergeError
from merge_system.git import history, worktree
from merge_system.git.history import Commit
from merge_system.git.objects import write_tree
from merge_system.git.repo import Repo
from merge_system.history.verify import commit_subject, verify, with_earlier_waivers
from merge_system.history.verify_target import last_rebase_subject
from merge_system.plan.ranges import HOST_MERGE
from merge_system.plan.sides import merged_commits
from merge_system.report.fixes import FixView, fix_view, offer_view
from merge_system.report.outcome import Outcome

Names = Sequence[list[str]]
"""For each argument, what it may mean: an id, a file or a folder."""

_NOT_PASSED = "does not pass the scanners"


def fix(session: Session, names: Names, *, undo: bool = False) -> Outcome | None:
    """Without `names`: all that are certain, or with `undo` all that were made. None where there is no merge."""
    change = _Undoing(names) if undo else _Repairing(names)
    if session.open_state():
        return change.told_in(take_steps(session, _as_step(session, change)))
    repo = session.repo
    with exclusive(repo):
        require_no_series(repo)
        require_no_move(repo)
        seen = working_tree(repo)
        outcome = _judge_working_files(session, seen)
        if outcome is None:
            return None
        review = outcome.review
        made = change(review)
        if not made.edits:
            return change.told_in(outcome)
        review.plan.survey.blobs.save([*made.edits.values(), *versions_of(made.fixes.values())])
        unstaged = write_working_files(repo, seen, made.edits)
        after = write_tree(repo, seen, made.edits)
        undone = [review.decisions.fixes[name] for name in made.undone]
        record_fixes(repo, review.plan.survey.sides, made.fixes.values(), undone, (seen, after))
        outcome = _judge_working_files(session, after) or outcome
        return change.told_in(replace(outcome, remarks=_next_steps(repo, unstaged)))


def preview(session: Session, names: Names) -> Outcome | None:
    """The repairs that pass, certain or not. Call this on a scratch view of the repository."""
    worktree.require_checkout(session.repo)
    outcome = status(session) if session.open_state() else _judge_working_files(session, working_tree(session.repo))
    if outcome is None:
        return None
    review = outcome.review
    offers = _named_offers(review, names) if names else list(offers_in(review).values())
    patches = checked_patches(review, offers)
    views = tuple(offer_view(offer, patches[offer.id]) for offer in offers if offer.id in patches)
    remarks = _refusals(offers, patches) if offers else ["No repair is on offer."]
    return replace(outcome, fixes=views, remarks=(*outcome.remarks, *remarks))


def fixing(session: Session, ids: Iterable[str]) -> Step:
    """The step that makes the repairs with these ids in an open run."""
    return _as_step(session, _Repairing([[name] for name in ids]))


def undoing(session: Session, ids: Iterable[str]) -> Step:
    return _as_step(session, _Undoing([[name] for name in ids]))


def _as_step(session: Session, change: Callable[[Review], Decisions]) -> Step:
    def step(plan: Plan, so_far: Decisions) -> Decisions:
        review = with_earlier_waivers(review_plan(plan, so_far))
        made = change(review)
        UnsavedTexts(session.repo, plan.survey.sides).require_none(made.edits)
        # A file that is back as the plan has it no longer counts as edited.
        restored = [path for path, entry in made.edits.items() if entry == plan.entry(Decisions(), path)]
        withdrawn = tuple(path for path in restored if made.undone and path not in so_far.answers)
        edits = {path: entry for path, entry in made.edits.items() if path not in withdrawn}
        return replace(made, edits=edits, withdrawn=withdrawn)

    return step


class _Change:
    """What a command does to a review, and what it then has to tell."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._views: list[FixView] = []
        self._remarks: list[str] = []

    def told_in(self, outcome: Outcome) -> Outcome:
        return replace(outcome, fixes=tuple(self._views), remarks=(*self._remarks, *outcome.remarks))


class _Repairing(_Change):
    def __call__(self, review: Review) -> Decisions:
        if self._names:
            wanted = _named_offers(review, self._names)
            made = make_repairs(review, with_ids([offer.id for offer in wanted]))
        else:
            wanted = [offer for offer in offers_in(review).values() if offer.is_certain]
            made = make_repairs(review, lambda offer: offer.is_certain)
        self._remarks = _refusals(wanted, made.fixes)
        if self._names and not made.fixes:
            raise MergeError(" ".join(["nothing was changed.", *self._remarks]))
        if not wanted:
            self._remarks.append("No finding has a repair that is certain.")
        self._views = [fix_view(review.plan.survey.blobs, item) for item in made.fixes.values()]
        return made


class _Undoing(_Change):
    def __call__(self, review: Review) -> Decisions:
        fixes, blobs = review.decisions.fixes, review.plan.survey.blobs
        if not fixes:
            raise MergeError("no repair has been made in this merge, so there is none to undo.")
        paths = {name: item.before.keys() for name, item in fixes.items()}
        names = _selected(paths, self._names, "no repair was made for") if self._names else list(fixes)
        undone = [item for item in fixes.values() if item.id in names]
        self._views = [fix_view(blobs, item, is_undone=True) for item in undone]
        return Decisions(edits=without_fixes(blobs, review.result, undone), undone=tuple(names))


def _named_offers(review: Review, names: Names) -> list[Offer]:
    offers = offers_in(review)
    aliases = {name: {*offer.files, *(item.id for item in offer.findings)} for name, offer in offers.items()}
    return [offers[name] for name in _selected(aliases, names, "no finding offers a repair for")]


def _selected(aliases: Mapping[str, Collection[str]], names: Names, failure: str) -> list[str]:
    """The ids that `names` mean. `aliases` has, for each id, the paths and other ids that name it too."""
    selected: list[str] = []
    for readings in names:
        found = [name for name, others in aliases.items() if _is_named([name, *others], readings)]
        if not found:
            raise MergeError(f"{failure} '{readings[-1]}'. `merge fix --dry-run` lists the repairs that are on offer.")
        selected += found
    return list(dict.fromkeys(selected))


def _is_named(aliases: Collection[str], readings: Sequence[str]) -> bool:
    if readings[-1].lower() in aliases:
        return True
    return any(name in (".", alias) or alias.startswith(f"{name}/") for name in readings[:-1] for alias in aliases)


def _refusals(offers: Iterable[Offer], passed: Collection[str]) -> list[str]:
    refused = [offer for offer in offers if offer.id not in passed]
    return [f"The repair {offer.id} ({offer.description}) {_NOT_PASSED}." for offer in refused]


def _judge_working_files(session: Session, tree: str) -> Outcome | None:
    """As a merge that git began, or else as what has become of the branch's last rebase or merge. No gate is run."""
    repo = session.repo
    session = session.with_gates("recall")
    if worktree.merge_head(repo):
        outcome = verify_pending(session, tree, repo.git_dir / "MERGE_MSG")
    elif subject := last_rebase_subject(repo, tree):
        config = find_config(repo, session.config, subject.fork)
        outcome = Outcome(verify(repo, subject, config, session.progress, session.runner), "verified", "HEAD")
    elif merge := _last_merge(repo):
        subject = commit_subject(repo, merge)
        decisions = subject.decisions
        state = load_state(repo)
        if state and merge_commit_of(repo, state) == merge.oid:
            decisions = replace(state.decisions, edits={}).then(decisions)
        subject = replace(subject, trees=(merge.oid, merge.oid, tree), decisions=decisions)
        config = find_config(repo, session.config, subject.fork)
        outcome = Outcome(verify(repo, subject, config, session.progress, session.runner), "verified", merge.oid[:10])
    else:
        return None
    review = outcome.review
    fixes = recorded_fixes(repo, review.plan.survey.sides)
    standing = {name: item for name, item in fixes.items() if not _is_gone(item, review)}
    return replace(outcome, review=replace(review, decisions=replace(review.decisions, fixes=standing)))


def _is_gone(made: Fix, review: Review) -> bool:
    """Whether git has since taken the repair back, as `git restore` or `git merge --abort` does."""
    return all(review.result.get(path) == entry for path, entry in made.before.items())


def _last_merge(repo: Repo) -> Commit | None:
    """The newest on the branch's own line. A pull request's merge stands for the last one in that request."""
    head = history.read_commit(repo, repo.commit("HEAD"))
    if len(head.parents) == 1 and len(merged_commits(head)) == 2:
        return head  # a squashed sync
    newest = ("--first-parent", "--merges", "-1")
    for merge in history.list_commits(repo, *newest, head.oid):
        if not HOST_MERGE.fullmatch(merge.subject):
            return merge
        return next(iter(history.list_commits(repo, *newest, merge.parents[1], f"^{merge.parents[0]}")), merge)
    return None


def _next_steps(repo: Repo, unstaged: Sequence[str]) -> tuple[str, ...]:
    if not worktree.merge_head(repo):
        return ("The working files are changed, and nothing is committed.",)
    if unstaged:
        return (f"Not staged, because it had unstaged changes or a conflict: {worktree.name_some(unstaged)}.",)
    return ()
