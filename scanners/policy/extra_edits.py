"""Edits that the merge did not need: away from every conflict, and asked for by no scanner."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.git.versions import file_versions
from merge_system.plugin import Entry, Finding, ResultFile, ScanContext, Severity
from merge_system.scan.runner import findings_of_built_ins
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import hunks, is_binary, split_lines, word_set
from merge_system.text.display import count
from merge_system.text.regexes import lazy_regex

from .findings import Rule, digest
from .rules import check_rules

_RULE = Rule("extra_edits", "git had no conflict here, and no scanner asked for an edit")
_CONFLICT = lazy_regex(rb"^<{7,} .*?^>{7,} [^\n]*\n?", re.MULTILINE | re.DOTALL)
# Resolving a conflict often takes a comma or a bracket on the next line; fixing a call, the lines around it.
_BESIDE_CONFLICT = 1
_BESIDE_FINDING = 5


class ExtraEdit(NamedTuple):
    """git's `old` lines became `new` ones, from the result's line `start`, counted from 0."""

    start: int
    old: Sequence[bytes]
    new: Sequence[bytes]


Edits = list[ExtraEdit] | None
"""A file's edits outside the conflicts. None where it differs from git's as a whole, as when it was added."""


def check_extra_edits(context: ScanContext) -> Iterator[Finding]:
    setting = context.config.policy.extra_edits
    if setting == "allow":
        return
    severity: Severity = "veto" if setting == "veto" else "warning"
    edited = _edited_files(context)
    if not edited:
        return
    fixed = _fixed(context, edited)
    for file, edits in edited.items():
        asked = [finding for finding in fixed if _concerns(finding, file)]
        if edits is None:
            if not asked:
                yield _RULE.broken(file.path, f"it was {_verb(file)} while merging", str(file.result), None, severity)
        elif extra := _unasked(file.path, edits, asked):
            size = sum(max(len(edit.old), len(edit.new)) for edit in extra)
            effect = f"{count(size, 'line')} in {count(len(extra), 'place')} edited while merging"
            key = digest(line for edit in extra for line in (*edit.old, b"\0", *edit.new))
            yield _RULE.broken(file.path, effect, key, extra[0].start + 1, severity)


def _concerns(finding: Finding, file: ResultFile) -> bool:
    if finding.path in file.change.names or file.path in finding.related:
        return True
    return any(file.path in code for code in finding.quoted)


def _verb(file: ResultFile) -> str:
    if file.result is None:
        return "deleted"
    return "changed" if file.change.merged else "added"


def _edited_files(context: ScanContext) -> dict[ResultFile, Edits]:
    files = list(filter(_is_hand_made, context.reworked))
    if not files:
        return {}
    context.blobs.prefetch(entry for file in files for entry in (file.change.merged, file.result))
    contested = _contested_lines(context)
    edited = {}
    for file in files:
        # After a squashed sync, plain git has conflicts in these files that a merge from the true base has not.
        if file.path in context.git_base:
            continue
        edits = _edits(context, file, contested)
        if edits is None or edits:
            edited[file] = edits
    return edited


def _is_hand_made(file: ResultFile) -> bool:
    """To take one side's whole file is an answer, whose losses `three_way_diff` judges."""
    change = file.change
    sides = (change.fork, change.upstream)
    is_remade = change.conflicted and file.nature in ("lock", "generated")
    return file.made_by != "rule" and file.result not in sides and not is_remade


def _contested_lines(context: ScanContext) -> set[bytes]:
    """What stands in any of git's conflicts, and so may have been carried to where the code now lives."""
    conflicted = [change for change in context.changes.values() if change.conflicted]
    context.blobs.prefetch(entry for change in conflicted for entry in (*change.versions, change.merged))
    texts = []
    for change in conflicted:
        if change.fork and change.upstream:
            texts += _CONFLICT.findall(context.blobs.content(change.merged))
        else:
            texts += file_versions(context.blobs, change.versions).inputs()
    return {line.strip() for text in texts for line in text.split(b"\n")}


def _edits(context: ScanContext, file: ResultFile, contested: set[bytes]) -> Edits:
    change, entry = file.change, file.result
    by_git, result = context.blobs.read(change.merged), context.blobs.read(entry)
    conflicts = _conflict_spans(by_git) if by_git and change.conflicted else []
    # A conflict about the whole file, or one that was settled by deleting it, allows any result.
    if change.conflicted and not (conflicts and entry):
        return []
    if not (change.merged and entry) or change.merged.mode != entry.mode:
        return None
    if by_git is None or result is None or is_binary(by_git) or is_binary(result):
        return None
    old, new = split_lines(by_git), split_lines(result)
    in_both = set(old).intersection(new) if change.category == "C" else set()
    edits = []
    for hunk in hunks(old, new):
        if _is_beside_conflict(hunk.old_start, hunk.old_end, conflicts):
            continue
        edit = ExtraEdit(hunk.new_start, old[hunk.old_start : hunk.old_end], new[hunk.new_start : hunk.new_end])
        if not _could_be_by_rule(context, file, edit, contested, in_both):
            edits.append(edit)
    return edits


def _conflict_spans(text: bytes) -> list[tuple[int, int]]:
    """The first line of each conflict and the line after it, counted from 0."""
    return [
        (text.count(b"\n", 0, found.start()), text.count(b"\n", 0, found.end())) for found in _CONFLICT.finditer(text)
    ]


def _is_beside_conflict(start: int, end: int, conflicts: Sequence[tuple[int, int]]) -> bool:
    return any(start <= last + _BESIDE_CONFLICT and first - _BESIDE_CONFLICT <= end for first, last in conflicts)


def _could_be_by_rule(
    context: ScanContext, file: ResultFile, edit: ExtraEdit, contested: set[bytes], in_both: set[bytes]
) -> bool:
    """The rules carry and sort lines too, and `verify` cannot tell their work from a person's.

    `in_both` has the lines that both git's version and the result have somewhere.
    """
    lines = (*edit.old, *edit.new)
    if all(line.strip() in contested for line in lines):
        return True
    if edit.old and edit.new:
        return False
    return in_both.issuperset(lines) and _is_one_sides(context, file, lines)


def _is_one_sides(context: ScanContext, file: ResultFile, lines: Sequence[bytes]) -> bool:
    """Whether a side added some of these lines, which may then be moved, or kept once where both added them."""
    return not set(split_lines(context.blobs.content(file.change.base))).issuperset(lines)


def _fixed(context: ScanContext, edited: dict[ResultFile, Edits]) -> list[Finding]:
    """What the scanners find without these edits, and no longer find with them."""
    undone = {file: _without(context, file, edits) for file, edits in edited.items()}
    result = {**context.result, **{file.path: entry for file, entry in undone.items()}}
    reworked = [
        replace(file, result=undone.get(file, file.result))
        for file in context.reworked
        if file.change.conflicted or file not in undone
    ]
    tree = {path: entry for path, entry in result.items() if entry}
    before = _findings(replace(context, result=tree, reworked=reworked, shared={}))
    remaining = {(item.path, item.key or item.message) for item in _findings(context)} if before else set()
    return [item for item in before if (item.path, item.key or item.message) not in remaining]


def _without(context: ScanContext, file: ResultFile, edits: Edits) -> Entry | None:
    """The file as it would be without these edits."""
    if edits is None or file.result is None:
        return file.result if file.change.conflicted else file.change.merged
    lines = split_lines(context.blobs.content(file.result))
    for edit in reversed(edits):
        lines[edit.start : edit.start + len(edit.new)] = edit.old
    return context.blobs.add(b"".join(lines), file.result.mode)


def _findings(context: ScanContext) -> list[Finding]:
    """Those of the built-in scanners, but not of this rule. An edit that only a plug-in asks for needs a waiver."""
    by_other_rules = [item for item in check_rules(context) if isinstance(item, Finding)]
    return findings_of_built_ins(context, "policy") + by_other_rules


def _unasked(path: str, edits: Sequence[ExtraEdit], asked: Sequence[Finding]) -> list[ExtraEdit]:
    """A finding accounts for the edits beside it, and for those that have a word of what it quotes."""
    own = [finding for finding in asked if finding.path == path]
    # A finding that points at no place is about the whole file.
    if any(finding.line is None and not finding.quoted for finding in own):
        return []
    own_lines = [finding.line for finding in own if finding.line]
    quoted = " ".join(code for finding in asked for code in finding.quoted)
    words = word_set(quoted.encode(errors="replace")) - KEYWORDS
    extra = []
    shift = 0
    for edit in edits:
        # A finding's line is in the file without the edits.
        start = edit.start - shift
        end = start + len(edit.old)
        shift += len(edit.new) - len(edit.old)
        if any(start - _BESIDE_FINDING < line <= end + _BESIDE_FINDING for line in own_lines):
            continue
        if words.isdisjoint(word_set(b"".join((*edit.old, *edit.new)))):
            extra.append(edit)
    return extra
