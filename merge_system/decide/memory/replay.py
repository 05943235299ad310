"""Giving an earlier resolution again, where this merge has the same conflict."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.config.settings import CONFIG_PATH
from merge_system.decide.conflict_answers import BY_HAND, PICKS
from merge_system.decide.decisions import Decisions, Plan, has_markers
from merge_system.decide.memory.resolved import BEGUN, Resolved, kind_of_conflict, versions_of
from merge_system.decide.review import LOSS_SCANNER
from merge_system.git.merge import Stages
from merge_system.git.objects import SUBMODULE, Edits, Entry, diff_trees, present_objects
from merge_system.git.trailers import Answer, Source, Waiver, fingerprint
from merge_system.git.versions import file_versions
from merge_system.text.diff import is_binary
from merge_system.text.draft import Draft, merge_lines, parse_marked
from merge_system.text.markers import DEFAULT_SIZE
from merge_system.text.reapply import reapply

# A choice of sides in one conflict does not depend on the file's other conflicts, as text written by hand may.
_SIDE_PICKS = PICKS.keys() - {"proposal"}
# For an answer that takes a whole file, the place in `Resolved.versions` of the side that it drops.
_DROPPED_SIDE = {"fork-file": 2, "upstream-file": 1}


class Replayed(NamedTuple):
    """What `earlier` makes of the file at `path`. `doubt` says why a person must look at it, if they must."""

    path: str
    earlier: Resolved
    edits: Edits
    conflicts_left: bool = False
    doubt: str = ""

    def choice(self, plan: Plan) -> str:
        is_same = plan.edits_for(self.path, self.earlier.choice) == self.edits
        return self.earlier.choice if is_same and self.earlier.choice != "proposal" else BY_HAND

    def as_answer(self, plan: Plan, files: Mapping[str, Resolved], source: Source) -> Decisions:
        """It covers only the losses that were accepted then. `files` has the earlier run's other files."""
        answers = {}
        for path, entry in self.edits.items():
            earlier = self.earlier if path == self.path else files.get(path)
            answer = Answer(self.choice(plan), "", self.earlier.reason, source, wrote=fingerprint(entry))
            answers[path] = replace(answer, covers=earlier.covers, claims=earlier.claims) if earlier else answer
        if self.path != self.earlier.path and self.earlier.covers and self.choice(plan) != BY_HAND:
            # The ids of changes depend on the file's name. The same choice in the same conflicts drops the same.
            answers[self.path] = replace(answers[self.path], result=answers[self.path].wrote)
        return Decisions(answers, edits=dict(self.edits))

    def as_edit(self) -> Decisions:
        """The question stays open, with the file as if a person had begun it."""
        return Decisions(edits=dict(self.edits), accepted={self.path: self.earlier.covers})


def path_now(plan: Plan, earlier: Resolved, old_names: Mapping[str, str]) -> str:
    """`old_names` is from `renamed_files`."""
    is_part_of_an_answer = not earlier.asked and earlier.choice != BY_HAND
    if earlier.path in plan.files or is_part_of_an_answer:
        return earlier.path
    # git names a file that is in a folder's way after its commit, as in `docs~1a2b`.
    plain_name = earlier.path.rpartition("~")[0] if earlier.asked == "placement" else ""
    return old_names.get(earlier.path) or old_names.get(plain_name) or earlier.path


def renamed_files(plan: Plan) -> dict[str, str]:
    """By each other name that a file has in the base or on a side, its name in the result."""
    return {name: path for path, file in plan.files.items() for name in file.change.names if name != path}


def may_steer(plan: Plan, path: str) -> bool:
    """A change to the config or a hook is accepted in each clone. A decision that came from a remote may be forged."""
    return path == CONFIG_PATH or (path in plan.files and plan.files[path].steering is not None)


def replay(plan: Plan, path: str, earlier: Resolved) -> Replayed | None:
    """None if nothing of `earlier` applies to the file as it is now."""
    if not earlier.choice:
        return None
    if not is_unchanged(plan, path, earlier):
        return _replay_on_changed_file(plan, path, earlier)
    if earlier.asked and earlier.asked != kind_of_conflict(plan, path):
        return None
    given = plan.edits_for(path, earlier.choice)
    if given is not None and given.get(path) == earlier.result:
        return Replayed(path, earlier, given)
    if not _is_present(plan, earlier.result):
        return None
    conflicts_left = path in plan.questions and has_markers(plan, path, earlier.result)
    doubt = "it was never confirmed" if earlier.choice == BEGUN else ""
    return Replayed(path, earlier, {path: earlier.result}, conflicts_left, doubt)


def is_unchanged(plan: Plan, path: str, earlier: Resolved) -> bool:
    # An edit that only the commit showed is stored with the merged file in place of its three versions.
    return earlier.versions == versions_of(plan, path) or set(earlier.versions) == {plan.tree.get(path)}


def _is_present(plan: Plan, entry: Entry | None) -> bool:
    """Another clone's file may not have been fetched."""
    if entry is None or entry.mode == SUBMODULE or plan.survey.blobs.read(entry) is not None:
        return True
    return bool(present_objects(plan.survey.repo, {entry.oid}))


def _replay_on_changed_file(plan: Plan, path: str, earlier: Resolved) -> Replayed | None:
    """Each conflict that is the same gets its earlier text, and changes elsewhere are merged."""
    current, versions = plan.tree.get(path), versions_of(plan, path)
    if current is None or earlier.result is None or not _are_text(plan, current, earlier.result):
        return None
    if earlier.asked not in ("", "conflict") or kind_of_conflict(plan, path) not in ("", "conflict"):
        return None
    if not _are_text(plan, *earlier.versions, *versions) or not _has_lines_to_merge(plan, path):
        return None
    blobs = plan.survey.blobs
    old_inputs = file_versions(blobs, earlier.versions).inputs()
    before, now = merge_lines(*old_inputs), merge_lines(*file_versions(blobs, versions).inputs())
    if earlier.choice in _DROPPED_SIDE:
        return _take_whole_file(plan, path, earlier, versions) if before.regions == now.regions else None

    text = blobs.content(earlier.result)
    edited = parse_marked(text, DEFAULT_SIZE, old_inputs) if earlier.asked else Draft((text,))
    question = plan.questions.get(path)
    by_rules = question.draft if question and question.draft else Draft((blobs.content(current),))
    found = reapply(before, edited, now, by_rules)
    if by_rules.regions and found.conflicts_left >= len(by_rules.regions):
        return None
    if found.content == blobs.content(current) and not found.is_whole:
        return None
    edits = {path: blobs.add(found.content, _mode(earlier, earlier.result, current))}
    return Replayed(path, earlier, edits, found.conflicts_left > 0, _doubt(plan, path, earlier, found.is_whole))


def _are_text(plan: Plan, *entries: Entry | None) -> bool:
    for entry in filter(None, entries):
        content = plan.survey.blobs.read(entry)
        if not entry.is_file or content is None or is_binary(content):
            return False
    return True


def _has_lines_to_merge(plan: Plan, path: str) -> bool:
    """A lock file or a generated one must agree with other files, so its versions must be the very same."""
    file = plan.files.get(path)
    if file is None:
        return True
    is_whole_file_question = path in plan.questions and not plan.questions[path].draft
    return file.nature not in ("lock", "generated", "binary") and not is_whole_file_question


def _take_whole_file(plan: Plan, path: str, earlier: Resolved, versions: Stages) -> Replayed | None:
    """Only while it drops no more than it did."""
    dropped = _DROPPED_SIDE[earlier.choice]
    given = plan.edits_for(path, earlier.choice)
    if given is None or (versions[0], versions[dropped]) != (earlier.versions[0], earlier.versions[dropped]):
        return None
    return Replayed(path, earlier, given, doubt=_doubt(plan, path, earlier, is_whole=True))


def _mode(earlier: Resolved, result: Entry, current: Entry) -> str:
    is_set_by_hand = all(entry.mode != result.mode for entry in earlier.versions if entry)
    return result.mode if is_set_by_hand else current.mode


def _doubt(plan: Plan, path: str, earlier: Resolved, is_whole: bool) -> str:
    file = plan.files.get(path)
    if file and (file.is_untrusted or (file.sensitive and path in plan.questions)):
        return "the file has changed since, and every change to it is asked"
    if earlier.choice == BEGUN:
        return "it was never confirmed"
    if not is_whole and not _SIDE_PICKS.issuperset(earlier.choice.split(",")):
        return "some of the lines that were edited have changed since"
    return ""


def waivers_that_hold(plan: Plan, waivers: Iterable[Waiver], fork: str, upstream: str) -> dict[str, Waiver]:
    """Those of a run that merged these two commits, for a merge that does that run again.

    The id of a loss names the lost text. Other ids may name only a file or a gate, and so cannot tell whether
    something else has since gone wrong there.
    """
    survey = plan.survey
    waivers = [waiver for waiver in waivers if waiver.parts]
    if not waivers or (fork, upstream) == (survey.sides.fork, survey.sides.upstream):
        return {waiver.id: waiver for waiver in waivers}
    changed = None
    if survey.repo.find_commit(upstream):
        changed = {survey.prefix + path for path in diff_trees(survey.repo, upstream, survey.sides.upstream).edits}

    def holds(waiver: Waiver) -> bool:
        if waiver.scanner == LOSS_SCANNER:
            return True
        if not waiver.path or changed is None:
            return False
        return not changed if waiver.scanner == "gates" else waiver.path not in changed

    return {waiver.id: waiver for waiver in waivers if holds(waiver)}
