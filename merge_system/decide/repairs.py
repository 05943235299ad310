"""Trying repairs with the scanners, and making decisions of those that pass: the finding goes, and no new one comes."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence, Set
from functools import cache, cached_property, partial

from msgspec.structs import replace

from merge_system.decide.decisions import Decisions, Fix
from merge_system.decide.offers import Bench, Files, Offer, offers_in, offers_key, together
from merge_system.decide.review import LOSS_SCANNER, Review, context_for, scan_tree
from merge_system.git.objects import Tree, difference, edited
from merge_system.git.trailers import Answer
from merge_system.scan.runner import Reported, Scan, run_scanners
from merge_system.system.memo import latest

# These judge a lost change by its file's own four versions, so its repair is first tried with that file alone.
_LOSS_SCANNERS = ("three_way_diff", "scar_list")
# A scan of the whole result is slow, so only this many suspects get one of their own.
_MAX_RETRIED = 8


def checked_patches(review: Review, offers: Iterable[Offer]) -> dict[str, bytes]:
    """By id, those of `offers` that pass the scanners, each as a patch to the result."""
    trial = _Trial(review, review.proposed)
    passed = [offer for batch in trial.batches(offers) for offer in trial.passing(batch)]
    return {offer.id: trial.patch(offer.files) for offer in passed}


def patches_for(review: Review) -> dict[str, bytes]:
    """The same for all that a review offers. Each written report asks, and they are tried once."""
    offers = offers_in(review)
    if not offers:
        return {}
    check = partial(checked_patches, review, offers.values())
    return latest(review.plan.survey.scan_memo, "patches", offers_key(review), check)


def make_repairs(review: Review, is_wanted: Callable[[Offer], bool]) -> Decisions:
    """The edits of the wanted offers that pass, and a record of each.

    Repairs that overlap are made in rounds, each worked out from the result of the round before.
    """
    reported_parts = _parts(review.scan.findings)
    waivers = {reported.id: reported.waiver for reported in review.scan.findings}
    tree, offers = review.proposed, offers_in(review)
    fixes: dict[str, Fix] = {}
    tried: set[str] = set()
    while wanted := [offer for offer in offers.values() if offer.id not in tried and is_wanted(offer)]:
        trial = _Trial(review, tree)
        batch = trial.batches(wanted)[0]
        tried.update(offer.id for offer in batch)
        files: Files = {}
        for offer in trial.passing(batch):
            files = together(trial.read, files, offer.files) or files
            before = {path: tree.get(path) for path in offer.files}
            tree = edited(tree, trial.entries({path: files[path] for path in offer.files}))
            fixes[offer.id] = Fix(offer.id, offer.description, before, {path: tree.get(path) for path in offer.files})
        if len(batch) == len(wanted):
            break
        left = _Trial(review, tree).scan.findings
        left = tuple(item for item in left if reported_parts.issuperset(item.part_ids))
        offers = Bench(review, tree).offers(replace(item, waiver=waivers.get(item.id)) for item in left)
    edits = difference(review.proposed, tree)
    answers = {path: Answer("edited", reason="the proposal, repaired") for path in edits if path in review.questions}
    return Decisions(answers, edits=edits, fixes=fixes)


def _parts(findings: Iterable[Reported]) -> set[str]:
    """The ids of the faulty changes. Those of the findings would not do, because a repair regroups the rest."""
    return {part for reported in findings for part in reported.part_ids}


def _faults(findings: Iterable[Reported]) -> Counter[tuple[str, str, str]]:
    """Ids would not do: equal faults are numbered, so that once the first is repaired, the second gets its id."""
    faults: Counter[tuple[str, str, str]] = Counter()
    for reported in findings:
        finding = reported.finding
        for part in finding.parts or (finding.key or finding.message,):
            faults[reported.scanner, finding.path, part] += 1
    return faults


def _still_there(offer: Offer, before: Iterable[Reported], after: Iterable[Reported]) -> bool:
    """Where lost lines are put back, a removal that the same finding is about may stay undone."""
    is_removal = offer.findings[0].finding.is_back
    had, has = _faults(before), _faults(item for item in after if is_removal or not item.finding.is_back)
    return any(has[fault] > had[fault] - number for fault, number in _faults(offer.findings).items())


class _Trial(Bench):
    def __init__(self, review: Review, tree: Tree) -> None:
        super().__init__(review, tree)
        self._undecided = [
            path
            for path, question in review.questions.items()
            if not (question.recommended or self.is_proposal(path)) or path in review.decisions.edits
        ]
        self._losses_in = cache(self._scan_file)

    @cached_property
    def scan(self) -> Scan:
        return scan_tree(self.review.plan, self.tree, self._undecided)

    @cached_property
    def _known_parts(self) -> Set[str]:
        return _parts((*self.scan.findings, *self.scan.choices))

    def batches(self, offers: Iterable[Offer]) -> list[list[Offer]]:
        """Groups that one scan can try together, because their edits do not overlap."""
        batches: list[tuple[list[Offer], Files]] = []
        for offer in offers:
            for index, (batch, files) in enumerate(batches):
                if more := together(self.read, files, offer.files):
                    batches[index] = [*batch, offer], more
                    break
            else:
                batches.append(([offer], offer.files))
        return [batch for batch, _ in batches]

    def passing(self, batch: Sequence[Offer]) -> list[Offer]:
        """Those that pass together."""
        # In a range, a finding may be that of another sync than the one under review.
        own = [offer for offer in batch if not offer.part_ids.isdisjoint(self._known_parts)]
        return self._harmless([offer for offer in own if self._passes_in_its_file(offer)])

    def _passes_in_its_file(self, offer: Offer) -> bool:
        first = offer.findings[0]
        if first.scanner not in _LOSS_SCANNERS or not first.finding.loss:
            return True
        path = first.finding.path
        before, after = self._losses_in(path, self.read(path)), self._losses_in(path, offer.files[path])
        return not _still_there(offer, before, after) and _parts(after) <= _parts(before)

    def _scan_file(self, path: str, content: bytes | None) -> list[Reported]:
        """Choices count too: a repair must not overrule upstream for the user."""
        context = context_for(self.review.plan, edited(self.tree, self.entries({path: content})), self._undecided)
        reworked = [file for file in context.reworked if file.path == path]
        changes = {name: change for name, change in context.changes.items() if path in change.names}
        # The merge's memo holds only for all of its changes.
        scan = run_scanners(replace(context, reworked=reworked, changes=changes, memo={}), _LOSS_SCANNERS)
        return [*scan.findings, *scan.choices]

    def _harmless(self, offers: Sequence[Offer]) -> list[Offer]:
        if not offers:
            return []
        failed = self._suspects(offers)
        if not failed:
            return list(offers)
        if len(offers) == 1:
            return []
        passed = self._harmless([offer for offer in offers if offer not in failed])
        for offer in failed[:_MAX_RETRIED]:
            if not self._suspects([*passed, offer]):
                passed.append(offer)
        return passed

    def _is_new(self, item: Reported, offers: Sequence[Offer]) -> bool:
        """What the user edited after the merge is a finding too, whose id a repair of the same file may change."""
        if self._known_parts >= set(item.part_ids):
            return False
        repaired = {part for offer in offers for part in offer.part_ids}
        others = (known for known in self.scan.findings if repaired.isdisjoint(known.part_ids))
        return not any(_is_same_edit(item, known) for known in others)

    def _suspects(self, offers: Sequence[Offer]) -> list[Offer]:
        """None of them, if they pass together. Otherwise those that are likely to be at fault."""
        files: Files = {}
        for offer in offers:
            files = together(self.read, files, offer.files) or files
        scan = scan_tree(self.review.plan, edited(self.tree, self.entries(files)), self._undecided)
        after = (*scan.findings, *scan.choices)
        harmed = _paths(item for item in after if self._is_new(item, offers))
        suspects = []
        for offer in offers:
            if _still_there(offer, self.scan.findings, after) or not harmed.isdisjoint(offer.files):
                suspects.append(offer)
        return list(offers) if harmed and not suspects else suspects


def _is_same_edit(one: Reported, other: Reported) -> bool:
    first, second = one.finding, other.finding
    if one.scanner != LOSS_SCANNER or other.scanner != LOSS_SCANNER:
        return False
    is_as_bad = (first.severity, first.loss, len(one.part_ids)) == (second.severity, second.loss, len(other.part_ids))
    if first.severity != "warning" and not is_as_bad:
        return False
    return first.line is not None and (first.path, first.line) == (second.path, second.line)


def _paths(findings: Iterable[Reported]) -> set[str]:
    return {path for item in findings for path in (item.finding.path, *item.finding.related)}


def with_ids(ids: Collection[str]) -> Callable[[Offer], bool]:
    """For `make_repairs`: the offers that are shown under these ids, or that repair a finding with one."""
    return lambda offer: offer.id in ids or any(reported.id in ids for reported in offer.findings)
