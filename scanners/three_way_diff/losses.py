"""Telling the losses of a text file."""

from collections.abc import Iterator
from functools import cache, partial

from merge_system.plugin import (
    SIDE_NAMES,
    Finding,
    ResultFile,
    ScanContext,
    Severity,
    count,
    excerpt,
    hunks,
    matches,
    merge_lines,
    other,
    split_lines,
)

from .accounting import Loss
from .accounts import Account, Accounts
from .deltas import plain_lines
from .naming import name_lines


def report_losses(context: ScanContext, accounts: Accounts, file: ResultFile, account: Account) -> Iterator[Finding]:
    side, losses, comments = account
    if losses and file.nature in ("lock", "generated"):
        message = f"this {file.nature} file lacks {count(len(losses), 'change')} by {SIDE_NAMES[side]}; make it again"
        yield Finding(file.path, message, "warning", key=f"{side} generated", loss=side)
        return
    replaced = file.result == file.change.entry(other(side))
    cause = f"{file.path} was replaced whole by {SIDE_NAMES[other(side)]}'s" if replaced else ""
    base, own, result = (context.blobs.read(e) or b"" for e in (file.change.base, file.change.entry(side), file.result))
    # A person may have had a reason to reword a side's line. A model has none.
    tolerated = ("stale", "elsewhere") if file.made_by == "model" else ("altered", "stale", "elsewhere")
    in_conflicts = cache(partial(_in_conflicts, context, file))
    for loss in losses:
        commit = accounts.author(file, side, loss)
        message = _describe(accounts, file, account, loss, own) + (f", from {commit.describe()}" if commit else "")
        lines = b"\n".join(line.text for line in loss.missing or loss.restored).decode(errors="replace")
        severity: Severity = "warning" if loss.kind in tolerated else "veto"
        mend = (
            partial(_restored, base, own, result, {line.number for line in loss.missing})
            if loss.kind == "lost" and loss.missing
            else None
        )
        key = f"{side} {loss.kind} {lines}"
        if loss.kind in ("moved", "elsewhere"):
            # An answer accepts what its question listed, and that is only what was in conflict.
            is_listed = not file.change.conflicted or any(line.text in in_conflicts() for line in loss.restored)
            yield Finding(file.path, message, severity, loss.line, key, side if is_listed else None)
        else:
            yield Finding(file.path, message, severity, loss.line, key, side, cause, mend)
    if comments and not losses:
        yield Finding(
            file.path,
            f"{SIDE_NAMES[side]}'s comment {excerpt(comments[0])} is lost",
            "warning",
            key=f"{side} comment",
            loss=side,
        )


def _in_conflicts(context: ScanContext, file: ResultFile) -> set[bytes]:
    regions = merge_lines(*(context.blobs.read(entry) or b"" for entry in file.change.versions)).regions
    return plain_lines(region.base + region.fork + region.upstream for region in regions)


def _describe(accounts: Accounts, file: ResultFile, account: Account, loss: Loss, own: bytes) -> str:
    who = SIDE_NAMES[account.side]
    lines = loss.missing or loss.restored
    shown = excerpt(*(line.text for line in lines), width=140) + f" ({len(lines)} lines)" * (len(lines) > 1)
    if loss.kind == "order":
        return f"{who} moved {shown}, and it is back in its old place"
    if loss.kind == "stale":
        return f"{who} changed {shown}, but not in this copy by {SIDE_NAMES[other(account.side)]}"
    if loss.kind == "moved":
        return f"{who} removed {shown}, and it is back because {SIDE_NAMES[other(account.side)]} moved it"
    if loss.kind == "elsewhere":
        return f"{who} removed {shown}, and {SIDE_NAMES[other(account.side)]} has it in another place"
    if not loss.missing:
        return f"{who} removed {shown}, and it is back"
    name = name_lines(file.path, own, [line.number for line in lines])
    subject = f"{who}'s {shown}"
    if name:
        subject = f"{subject} {name}" if name.startswith("in ") else f"{who}'s {name}, {shown},"
    if loss.kind == "altered":
        return f"{subject} is there only in an altered form"
    had, left = (accounts.copies(lines[0], entry) for entry in (file.change.entry(account.side), file.result))
    return f"{subject} is lost" + f" ({left} of {had} such lines are left)" * (len(lines) == 1 and 0 < left < had)


def _restored(base: bytes, own: bytes, result: bytes, numbers: set[int]) -> bytes:
    """The result, with those of the side's changes made again that have one of the lines `numbers`."""
    old, mine, merged = map(split_lines, (base, own, result))
    place = matches(mine, merged)
    for hunk in reversed(hunks(old, mine)):
        if numbers.isdisjoint(range(hunk.new_start + 1, hunk.new_end + 1)):
            continue
        start = next((place[index] + 1 for index in range(hunk.new_start - 1, -1, -1) if index in place), 0)
        end = next((place[index] for index in range(hunk.new_end, len(mine)) if index in place), len(merged))
        # What the other side has put there stays; what this side had replaced or written goes.
        superseded = {*old[hunk.old_start : hunk.old_end], *mine[hunk.new_start : hunk.new_end]}
        others = [line for line in merged[start:end] if line not in superseded]
        rest = (
            merged[start:end]
            if hunk.old_start == hunk.old_end and not any(i in place for i in range(hunk.new_start, hunk.new_end))
            else others
        )
        merged[start:end] = [*mine[hunk.new_start : hunk.new_end], *rest]
    return b"".join(merged)
