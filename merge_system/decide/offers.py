"""The repairs that findings offer. A repair is worked out only when a report or a command asks for it."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from msgspec import Struct

from merge_system.decide.review import Review
from merge_system.errors import MergeError
from merge_system.git.objects import FILE, Entry, Tree, difference
from merge_system.plugin import BeyondLimits, Repair
from merge_system.scan.fixes.check import is_well_formed
from merge_system.scan.folding import sharing_a_fault
from merge_system.scan.runner import Reported
from merge_system.system.memo import latest
from merge_system.text.line_edits import combined_edits
from merge_system.text.patch import make_patch

Files = Mapping[str, bytes | None]
"""New contents by path. None removes the file."""


class Offer(Struct, frozen=True):
    """One repair for the `findings` that share a fault. `id` is the one under which the report shows that fault."""

    id: str
    description: str
    files: Files
    is_certain: bool
    findings: tuple[Reported, ...]

    @property
    def part_ids(self) -> set[str]:
        return {part for reported in self.findings for part in reported.part_ids}


class _Offered(NamedTuple):
    offers: dict[str, Offer]
    failures: list[str]


def offers_in(review: Review) -> dict[str, Offer]:
    """By id. Their files parse, but the scanners have not seen them yet: `repairs.py` does that."""
    return _offered(review).offers


def failed_repairs(review: Review) -> list[str]:
    """A remark for each repair that raised an error."""
    return _offered(review).failures


def _offered(review: Review) -> _Offered:
    if not any(reported.finding.fix for reported in review.scan.findings):
        return _Offered({}, [])
    # A command may describe one review in several forms.
    return latest(review.plan.survey.scan_memo, "offers", offers_key(review), partial(_work_out_offers, review))


def offers_key(review: Review) -> Hashable:
    """All that a review's offers depend on."""
    result = frozenset(difference(review.plan.survey.merged, review.proposed).items())
    findings = frozenset((reported.id, reported.waiver, reported.part_ids) for reported in review.scan.findings)
    return result, frozenset(review.questions), frozenset(review.questions.keys() & review.decisions.edits), findings


def _work_out_offers(review: Review) -> _Offered:
    bench = Bench(review, review.proposed)
    return _Offered(bench.offers(review.scan.findings), bench.failures)


class Bench:
    """A review's result as `tree` has it, which may be after some repairs."""

    def __init__(self, review: Review, tree: Tree) -> None:
        self.review, self.tree = review, tree
        self.blobs = review.plan.survey.blobs
        self.failures: list[str] = []

    def read(self, path: str) -> bytes | None:
        return self.blobs.content(self.tree[path]) if path in self.tree else None

    def entries(self, files: Files) -> dict[str, Entry | None]:
        """A file keeps its mode. A new one has that of the side that it comes from, or of the file that it replaces."""
        survey = self.review.plan.survey
        removed = [self.tree[path] for path, content in files.items() if content is None]
        entries: dict[str, Entry | None] = {}
        for path, content in files.items():
            like = (self.tree.get(path), survey.fork.get(path), survey.upstream.get(path), *removed)
            mode = next((entry.mode for entry in like if entry), FILE)
            entries[path] = None if content is None else self.blobs.add(content, mode)
        return entries

    def patch(self, files: Files) -> bytes:
        return b"".join(make_patch(path, self.read(path), content) for path, content in files.items())

    def offers(self, findings: Iterable[Reported]) -> dict[str, Offer]:
        offers = map(self._offer, sharing_a_fault(findings))
        return {offer.id: offer for offer in offers if offer}

    def _offer(self, group: Sequence[Reported]) -> Offer | None:
        """The places that have no repair are left out, and stay findings."""
        files: Files = {}
        repairs: list[tuple[Reported, Repair]] = []
        for reported in group:
            repair = self._worked_out(reported)
            if repair and self._may_change(repair.files) and (more := together(self.read, files, repair.files)):
                files = more
                repairs.append((reported, repair))
        if not repairs or not all(self._is_sound(path, content) for path, content in files.items()):
            return None
        descriptions = dict.fromkeys(repair.description for _, repair in repairs)
        description = "; ".join(list(descriptions)[:2])
        is_certain = all(repair.is_certain for _, repair in repairs) and group[0].waiver is None
        repaired = tuple(reported for reported, _ in repairs)
        if not self.review.questions.keys().isdisjoint(files):
            # It answers the question too, so a person must ask for it.
            return Offer(group[0].id, f"take the proposal, and {description}", files, False, repaired)
        return Offer(group[0].id, description, files, is_certain, repaired)

    def _worked_out(self, reported: Reported) -> Repair | None:
        """A repair that fails must not cost the user the report of its finding."""
        fix = reported.finding.fix
        try:
            return fix() if fix else None
        except (BeyondLimits, RecursionError):
            return None
        except MergeError:
            raise
        except Exception as error:
            self.failures.append(
                f"The repair for {reported.id} in {reported.finding.path} failed with {type(error).__name__}. "
                f"This is a fault in the scanner {reported.scanner}; please report it."
            )
            return None

    def is_proposal(self, path: str) -> bool:
        """Whether the file was scanned as its open conflict's proposal has it."""
        review, question = self.review, self.review.questions[path]
        if question.file.ask != "conflict" or question.by_model or path in review.decisions.edits:
            return False
        return question.options.get("proposal") == {path: review.proposed.get(path)}

    def _may_change(self, files: Files) -> bool:
        """A file with an open question has no result yet, but for a proposal. A link or a submodule has no text."""
        for path in files:
            entry = self.tree.get(path)
            if path in self.review.questions and not self.is_proposal(path):
                return False
            if entry and (not entry.is_file or self.blobs.read(entry) is None):
                return False
            if not {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/")):
                return False
        return any(content != self.read(path) for path, content in files.items())

    def _is_sound(self, path: str, content: bytes | None) -> bool:
        if content is None:
            return path in self.tree
        survey = self.review.plan.survey
        change = survey.files.get(path)
        entries = (change.fork, change.upstream) if change else (survey.fork.get(path),)
        parents = [self.blobs.content(entry) for entry in entries if entry]
        before = self.blobs.content(self.tree.get(path))
        return is_well_formed(path, content, before, parents or [before or content])


def together(read: Callable[[str], bytes | None], one: Files, other: Files) -> Files | None:
    """Both sets of changes to the files that `read` gives. None if they overlap."""
    files = {**one, **other}
    for path in one.keys() & other.keys():
        old, first, second = read(path), one[path], other[path]
        if first == second:
            continue
        if old is None or first is None or second is None:
            return None
        files[path] = combined_edits(old, first, second)
        if files[path] is None:
            return None
    return files
