"""Whether a draft does no more than join the two sides in its conflicts.

The scanners do not see every edit, such as a space in a string or a file's mode. So any other draft waits for a person,
even where they find nothing.
"""

from merge_system.decide.decisions import Plan
from merge_system.git.objects import Entry
from merge_system.git.versions import file_versions
from merge_system.text.diff import hunks, split_lines, tokens
from merge_system.text.names import suffix

_OPENING = (b"(", b"[", b"{")


def is_plain_join(plan: Plan, path: str, result: Entry | None) -> bool:
    question = plan.questions.get(path)
    if question is None:
        return False
    change = question.file.change
    if question.file.ask == "deletion":
        return result is None and not change.changed_by("fork")
    if question.file.ask != "conflict":
        return False
    if any(edits.get(path) == result for edits in question.options.values()):
        return True
    if question.draft is None or result is None or change.merged is None or result.mode != change.merged.mode:
        return False

    *inputs, text = file_versions(plan.survey.blobs, change.versions, result).contents()
    conflicts = {region.marked() for region in question.draft.regions}
    before = question.draft.items()
    for hunk in hunks(before, split_lines(text)):
        if conflicts.isdisjoint(before[hunk.old_start : hunk.old_end]):
            return False
    return not _adds_brackets(inputs, text) and not _respaces_a_line(path, inputs, text)


def _adds_brackets(inputs: list[bytes], text: bytes) -> bool:
    """As in `a or (b, c)`, from `a or b` and `a or c`."""
    for bracket in _OPENING:
        base, fork, upstream = (version.count(bracket) for version in inputs)
        if text.count(bracket) > max(fork, upstream, fork + upstream - base):
            return True
    return False


def _respaces_a_line(path: str, inputs: list[bytes], text: bytes) -> bool:
    """As in `rm -rf / tmp`. A last comma comes and goes with a list's order, but in Python it may make a tuple."""
    ignored = b" \t\r\n" if suffix(path) == "py" else b" \t\r\n,"
    known = {line.strip(ignored) for version in inputs for line in split_lines(version)}
    shapes = {tuple(tokens(line.rstrip(b","))) for line in known}
    new = {line.strip(ignored) for line in split_lines(text)} - known
    return any(tuple(tokens(line.rstrip(b","))) in shapes for line in new)
