"""The patches that a review offers. They are tried only when a report shows them."""

from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cache, partial

from msgspec.structs import replace

from merge_system.decide.review import Review, context_for, scan_tree
from merge_system.git.objects import FILE, difference, edited
from merge_system.git.versions import file_versions
from merge_system.plugin import ScanContext
from merge_system.scan.fixes.check import Target, checked_repair
from merge_system.scan.runner import Reported, run_scanners
from merge_system.scan.scanners import load_scanners
from merge_system.text.draft import merge_lines
from merge_system.text.patch import make_patch

# These judge a file by its own four versions, so each patch is tried with that file alone.
_LOCAL_SCANNERS = ("three_way_diff", "scar_list")
# A scan of the whole result is slow, so only this many patches get one of their own.
_MAX_RETRIED = 4

_Repairs = Mapping[str, tuple[str, bytes]]
"""By the id of a finding, its path and the repaired content."""


def patches_for(review: Review, findings: Iterable[Reported]) -> dict[str, bytes]:
    """By id, for those of `findings` that have a sound patch to the result. Ask for all at once."""
    wanted = [reported for reported in findings if reported.finding.fix]
    if not wanted:
        return {}
    survey = review.plan.survey
    key = (__name__, frozenset(difference(survey.merged, review.proposed).items()))
    known = survey.scan_memo.setdefault(key, {})
    assert isinstance(known, dict)
    if untried := [reported for reported in wanted if reported.id not in known]:
        known |= dict.fromkeys(reported.id for reported in untried)
        known |= _Trial(review).patches(untried)
    return {reported.id: known[reported.id] for reported in wanted if known[reported.id]}


class _Trial:
    """Tries patches on a review's result: first each file alone, then the whole tree with many patches at once."""

    def __init__(self, review: Review) -> None:
        self._plan, self._tree = review.plan, review.proposed
        self._blobs = review.plan.survey.blobs
        self._undecided = [
            path
            for path, question in review.questions.items()
            if not question.recommended or path in review.decisions.edits
        ]
        self._others = [name for name in load_scanners() if name not in _LOCAL_SCANNERS]
        self._local_findings = cache(self._scan_file)

    def patches(self, findings: Sequence[Reported]) -> dict[str, bytes]:
        repairs = {}
        for reported in findings:
            if content := self._repair(reported):
                repairs[reported.id] = reported.finding.path, content
        patches = {}
        for batch in self._batches(repairs):
            for name in self._harmless(batch):
                path, content = repairs[name]
                patches[name] = make_patch(path, self._read(path) if path in self._tree else None, content)
        return patches

    def _read(self, path: str) -> bytes:
        return self._blobs.content(self._tree.get(path))

    def _repair(self, reported: Reported) -> bytes | None:
        finding = reported.finding
        assert finding.fix is not None
        path, content = finding.path, self._read(finding.path)
        faults = set(reported.part_ids)
        findings = partial(self._faults, path, faults)
        # In a range, the finding may be that of another sync than the one under review.
        if reported.scanner in _LOCAL_SCANNERS and faults.isdisjoint(findings(content)):
            return None
        survey = self._plan.survey
        change = survey.files.get(path)
        versions = change.versions if change else (survey.base.get(path), survey.fork.get(path), None)
        base, fork, upstream = file_versions(self._blobs, versions).inputs()
        own = upstream if finding.loss == "upstream" else fork
        parents = [text for text in (fork, upstream) if text] or [content]
        return checked_repair(Target(path, content, base, own, parents, findings), faults, finding.fix())

    def _faults(self, path: str, wanted: Set[str], content: bytes) -> set[str]:
        """The ids of the faulty changes in `content`. Those of findings would not do: a patch regroups the rest."""
        faults = set()
        for reported in self._local_findings(path, content):
            parts = set(reported.part_ids)
            # A patch only puts lines back, so a removal that the same finding is about may stay undone.
            faults |= parts - wanted if reported.finding.is_back else parts
        return faults

    def _context(self, contents: Mapping[str, bytes]) -> ScanContext:
        edits = {}
        for path, content in contents.items():
            if content != self._read(path):
                edits[path] = self._blobs.add(content, self._tree[path].mode if path in self._tree else FILE)
        return context_for(self._plan, edited(self._tree, edits), self._undecided)

    def _scan_file(self, path: str, content: bytes) -> list[Reported]:
        """Choices count too: a patch must not overrule upstream for the user."""
        context = self._context({path: content})
        reworked = [file for file in context.reworked if file.path == path]
        changes = {name: change for name, change in context.changes.items() if path in change.names}
        scan = run_scanners(replace(context, reworked=reworked, changes=changes), _LOCAL_SCANNERS)
        return [*scan.findings, *scan.choices]

    def _batches(self, repairs: _Repairs) -> list[_Repairs]:
        """Groups that one scan can try together, because their patches do not overlap."""
        batches: list[dict[str, tuple[str, bytes]]] = []
        for name, repair in repairs.items():
            for batch in batches:
                same_file = {other: item for other, item in batch.items() if item[0] == repair[0]}
                if self._together({**same_file, name: repair}) is not None:
                    batch[name] = repair
                    break
            else:
                batches.append({name: repair})
        return list(batches)

    def _together(self, repairs: _Repairs) -> dict[str, bytes] | None:
        contents: dict[str, bytes] = {}
        for path, content in repairs.values():
            if path in contents:
                draft = merge_lines(self._read(path), contents[path], content)
                if draft.regions:
                    return None
                content = draft.render()
            contents[path] = content
        return contents

    def _harmless(self, repairs: _Repairs) -> list[str]:
        """The repairs that cause no new finding of the scanners that read the whole tree."""
        contents = self._together(repairs)
        if not contents:
            return []
        before = {item.id for item in scan_tree(self._plan, self._tree, self._undecided, self._others).findings}
        after = run_scanners(self._context(contents), self._others).findings
        harmed = {item.finding.path for item in after if item.id not in before}
        if not harmed:
            remaining = {item.id for item in after}
            return [name for name in repairs if name not in remaining]
        if len(repairs) == 1:
            return []
        suspects = [name for name, (path, _) in repairs.items() if path in harmed] or list(repairs)
        sound = self._harmless({name: repair for name, repair in repairs.items() if name not in suspects})
        for name in suspects[:_MAX_RETRIED]:
            sound += self._harmless({name: repairs[name]})
        return sound
