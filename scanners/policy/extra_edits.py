"""Edits that the merge did not need: away from every conflict, and asked for by no scanner."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.plugin import Entry, Finding, ResultFile, ScanContext, Severity
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import hunks, is_binary, split_lines, word_set
from merge_system.text.display import count

from .findings import Rule, digest
from .rules import check_rules

_RULE = Rule("extra_edits", "git had no conflict here, and no scanner asked for an edit")
_CONFLICT = re.compile(rb"^<{7,} .*?^>{7,} [^\n]*\n?", re.MULTILINE | re.DOTALL)
# Resolving a conflict often takes a comma or a bracket on the next line; fixing a call, the lines around it.
_BESIDE_CONFLICT = 1
_BESIDE_FINDING = 5


class ExtraEdit(NamedTuple):
    """git's `old` lines became `new` ones, from the result's line `start`, counted from 0."""

    start: int
    old: Sequence[bytes]
    new: Sequence[bytes]


def check_extra_edits(context: ScanContext) -> Iterator[Finding]:
    setting = context.config.policy.extra_edits
    if setting == "allow":
        return
    severity: Severity = "veto" if setting == "veto" else "warning"
    files = list(filter(_is_hand_made, context.reworked))
    context.blobs.prefetch(entry for file in files for entry in (file.change.merged, file.result))
    contested = _contested_lines(context) if files else set()
    # The text that a plain git merge has of a squashed sync conflicts, though the true base's does not.
    edited = {
        f: edits for f in files if f.path not in context.git_base if (edits := _edits(context, f, contested)) != []
    }
    fixed = _fixed(context, edited) if edited else []
    for file, edits in edited.items():
        asked = [item for item in fixed if item.path in file.change.names or file.path in item.message]
        if edits is None:
            if not asked:
                deed = "deleted" if file.result is None else "changed" if file.change.merged else "added"
                yield _RULE.broken(file.path, f"it was {deed} while merging", str(file.result), None, severity)
        elif extra := _unasked(file.path, edits, asked):
            size = sum(max(len(edit.old), len(edit.new)) for edit in extra)
            deed = f"{count(size, 'line')} in {count(len(extra), 'place')} edited while merging"
            key = digest(line for edit in extra for line in (*edit.old, b"\0", *edit.new))
            yield _RULE.broken(file.path, deed, key, extra[0].start + 1, severity)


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
            texts += _CONFLICT.findall(context.blobs.read(change.merged) or b"")
        else:
            texts += (context.blobs.read(entry) or b"" for entry in change.versions)
    return {line.strip() for text in texts for line in text.split(b"\n")}


def _edits(context: ScanContext, file: ResultFile, contested: set[bytes]) -> list[ExtraEdit] | None:
    """Those outside the conflicts. None where the file differs from git's as a whole."""
    change, entry = file.change, file.result
    by_git, result = context.blobs.read(change.merged), context.blobs.read(entry)
    conflicts = [
        (found.string.count(b"\n", 0, found.start()), found.string.count(b"\n", 0, found.end()))
        for found in (_CONFLICT.finditer(by_git or b"") if change.conflicted else ())
    ]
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
        edit = ExtraEdit(hunk.new_start, old[hunk.old_start : hunk.old_end], new[hunk.new_start : hunk.new_end])
        near = any(
            hunk.old_start <= b + _BESIDE_CONFLICT and a - _BESIDE_CONFLICT <= hunk.old_end for a, b in conflicts
        )
        lines = (*edit.old, *edit.new)
        # The rules do these too, and `verify` cannot tell their work from a person's.
        carried = all(line.strip() in contested for line in lines)
        sorted_out = not (edit.old and edit.new) and in_both.issuperset(lines) and _is_one_sides(context, file, lines)
        if not (near or carried or sorted_out):
            edits.append(edit)
    return edits


def _is_one_sides(context: ScanContext, file: ResultFile, lines: Sequence[bytes]) -> bool:
    """Whether a side added some of these lines, which may then be moved, or kept once where both added them."""
    return not set(split_lines(context.blobs.read(file.change.base) or b"")).issuperset(lines)


def _fixed(context: ScanContext, edited: dict[ResultFile, list[ExtraEdit] | None]) -> list[Finding]:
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


def _without(context: ScanContext, file: ResultFile, edits: list[ExtraEdit] | None) -> Entry | None:
    if edits is None or file.result is None:
        return file.result if file.change.conflicted else file.change.merged
    lines = split_lines(context.blobs.read(file.result) or b"")
    for edit in reversed(edits):
        lines[edit.start : edit.start + len(edit.new)] = edit.old
    return context.blobs.add(b"".join(lines), file.result.mode)


def _findings(context: ScanContext) -> list[Finding]:
    from .. import config_retention, reverse_impact, scar_list, shadow_conflict, three_way_diff

    scans = [module.scan for module in (config_retention, reverse_impact, scar_list, shadow_conflict, three_way_diff)]
    return [item for scan in (*scans, check_rules) for item in scan(context) if isinstance(item, Finding)]


def _unasked(path: str, edits: Sequence[ExtraEdit], asked: Sequence[Finding]) -> list[ExtraEdit]:
    """A finding accounts for the edits beside it, and for those that have a word of what it quotes."""
    own = [finding for finding in asked if finding.path == path]
    quotes = [quote for finding in asked for quote in re.findall(r"`([^`]+)`", finding.message)]
    if any(finding.line is None and "`" not in finding.message for finding in own):
        return []
    words = word_set(" ".join(quotes).encode(errors="replace")) - KEYWORDS
    extra, shift = [], 0
    for edit in edits:
        # The finding's line is in the file without the edits.
        first = edit.start - shift - _BESIDE_FINDING
        shift += len(edit.new) - len(edit.old)
        near = any(item.line and first < item.line <= first + len(edit.old) + 2 * _BESIDE_FINDING for item in own)
        if not near and words.isdisjoint(word_set(b"".join((*edit.old, *edit.new)))):
            extra.append(edit)
    return extra
