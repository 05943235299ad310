"""An audit, for a terminal, as JSON and as a folder of patches."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from click import style
from msgspec.structs import replace

from merge_system.git.repo import decode
from merge_system.history.audit.fates import Fate
from merge_system.history.audit.findings import Audit, Missing, NotChecked, Settled
from merge_system.report.build import gaps_of
from merge_system.report.folder import remove_earlier_output
from merge_system.report.next_steps import apply_patch
from merge_system.report.outline import Cause, FindingItem, NextStep, Outline, Place, Tone
from merge_system.report.schema import to_json
from merge_system.report.snippets import Budget, patch_snippet
from merge_system.report.terminal_layout import COLOURS, dim
from merge_system.report.view_model import UncheckedView
from merge_system.text.display import block, count, one_line
from merge_system.text.secrets import mask_secrets

_SHOWN = 10
_SHOWN_OF_CAUSE = 4
_SCANNER = "three_way_diff"
_FATES: Mapping[Fate, str] = {
    "restored": "restored",
    "moved": "moved to another file",
    "rewritten": "rewritten",
    "adapted": "changed by hand in the sync",
    "replaced": "long replaced by other code",
    "removed": "removed with the code around it",
    "unneeded": "no longer needed",
    "withdrawn": "taken back by upstream",
    "declined": "always declined by the fork",
}


def audit_json(audit: Audit) -> str:
    findings = [
        {
            "id": item.id,
            "scanner": _SCANNER,
            "severity": "veto",
            "path": item.path,
            "line": item.line,
            "message": item.message,
            "waived": False,
            "merge": item.merge.oid,
            "patch": decode(item.patch),
            "exact": item.is_exact,
            "side": item.side,
            "signs": item.signs,
            "text": decode(mask_secrets(b"\n".join(item.text))).splitlines(),
        }
        for item in audit.missing
    ]
    unchecked = [
        {"path": gap.path, "scanner": _SCANNER, "reason": f"{gap.merge or audit.tip}: {gap.reason}"}
        for gap in audit.unchecked
    ]
    return to_json(
        {
            "fork": audit.tip,
            "upstream": audit.upstream or None,
            "upstream_guessed": bool(audit.basis and audit.basis.is_guessed),
            "newest_sync": audit.basis.newest_sync.oid if audit.basis else None,
            "verdict": "vetoed" if findings else "clear",
            "syncs": audit.scanned,
            "older_syncs": audit.skipped,
            "findings": findings,
            "settled": [_settled_json(item) for item in audit.settled],
            "unchecked": unchecked,
        }
    )


def _settled_json(item: Settled) -> dict[str, object]:
    fate, path, line = item.successor
    return {
        "id": item.id,
        "path": item.path,
        "side": item.side,
        "message": item.message,
        "merge": item.merge,
        "fate": fate,
        "successor": {"path": path, "line": line} if path else None,
    }


def write_audit(audit: Audit, folder: Path) -> None:
    from merge_system.report.formats import write_formats

    remove_earlier_output(folder)
    (folder / "patches").mkdir(parents=True, exist_ok=True)
    for item in audit.missing:
        if item.patch:
            (folder / "patches" / f"{item.id}.patch").write_bytes(item.patch)
    (folder / "report.json").write_text(audit_json(audit) + "\n", encoding="ascii")
    write_formats(audit_outline(audit, folder), folder)


def render_audit(audit: Audit, *, everything: bool, patches: bool, folder: Path | None) -> str:
    if not audit.scanned:
        return _nothing_checked(audit)
    heading = f"{style('Audit', bold=True)} of {count(audit.scanned, 'sync')} with upstream at {audit.upstream[:10]}"
    if audit.skipped:
        heading += f"; --limit reaches {audit.skipped:,} older ones"
    lines = [heading, *(f"  {line}" for line in _basis_lines(audit))]
    groups = _by_cause(audit)
    if not everything:
        groups = [group[:_SHOWN_OF_CAUSE] for group in groups[:_SHOWN]]
    for group in groups:
        lines += _group_lines(group, in_full=everything or patches, with_patch=patches)
    if left_out := len(audit.missing) - sum(map(len, groups)):
        lines.append(f"\n… and {left_out:,} more (--all lists them)")
    if audit.settled:
        lines += ["", dim(_left_out(audit))]
    lines += _gap_lines(audit, everything=everything)
    tone, verdict = _verdict(audit)
    if audit.missing:
        verdict += ", the likeliest accidents first"
    lines += ["", style(f"{verdict}.", fg=COLOURS[tone], bold=True)]
    has_patches = any(item.patch for item in audit.missing)
    if has_patches and folder:
        lines.append(f"To restore one: git apply {one_line(str(folder))}/patches/ID.patch")
    elif has_patches:
        lines.append("Next: merge audit --diff, or --output DIR for the patches")
    return "\n".join(lines)


def _basis_lines(audit: Audit) -> Iterator[str]:
    if audit.basis is None:
        return
    yield f"Upstream: {one_line(audit.basis.upstream.describe())}."
    yield f"Newest sync: {one_line(audit.basis.newest_sync.describe())}."
    if audit.basis.is_guessed:
        yield "Upstream was guessed from past merges. If these are not its commit and your last sync: --upstream REF"


def _left_out(audit: Audit) -> str:
    fates = Counter(item.successor.fate for item in audit.settled)
    return "Left out: " + ", ".join(f"{number:,} {_FATES[fate]}" for fate, number in fates.most_common()) + "."


def _nothing_checked(audit: Audit) -> str:
    if audit.unchecked:
        return f"Nothing was checked: {audit.unchecked[0].reason}."
    return "No past sync was found, so nothing was checked. If there are some, name upstream's branch: --upstream REF"


def _gap_lines(audit: Audit, *, everything: bool) -> Iterator[str]:
    shown = audit.unchecked if everything else audit.unchecked[:_SHOWN]
    for gap in shown:
        yield f"\nUnchecked: {one_line(_place_of(gap))}: {one_line(gap.reason)}"
    if left_out := len(audit.unchecked) - len(shown):
        yield f"\n… and {left_out:,} more unchecked (--all lists them)"


def _place_of(gap: NotChecked) -> str:
    return f"{gap.merge[:10]} {gap.path}".strip()


def _by_cause(audit: Audit) -> list[list[Missing]]:
    """What one sync lost of one commit or of one file, or its dropped files. Each group has its worst first."""
    groups: list[list[Missing]] = []
    by_key: dict[tuple[str, str, str], list[Missing]] = {}
    for item in audit.missing:
        keys = [(item.merge.oid, "file", item.path)]
        if item.source:
            keys.append((item.merge.oid, "commit", item.source))
        if item.line is None:
            keys.append((item.merge.oid, "dropped", item.side))
        group = next((by_key[key] for key in keys if key in by_key), [])
        if not group:
            groups.append(group)
        group.append(item)
        for key in keys:
            by_key.setdefault(key, group)
    return groups


def _group_lines(group: Sequence[Missing], *, in_full: bool, with_patch: bool) -> Iterator[str]:
    first, *others = group
    yield from _loss_lines(first, with_patch=with_patch)
    for item in others:
        if in_full:
            yield from _loss_lines(item, with_patch=with_patch)
        else:
            yield f"  With it: {_title(item)}"


def _title(item: Missing) -> str:
    title = f"{style(item.id, bold=True)}  {one_line(item.path)}"
    return f"{title}:{item.line}" if item.line else title


def _loss_lines(item: Missing, *, with_patch: bool) -> Iterator[str]:
    yield ""
    yield _title(item)
    yield f"  {one_line(item.message)}"
    yield dim(f"  {_where_lost(item)}")
    if with_patch and item.patch:
        yield block(decode(item.patch))


def _where_lost(item: Missing) -> str:
    later = "" if item.is_exact else ". Later work changed the place, so read the patch first"
    if not item.patch:
        later = ". No safe patch was found, so restore it by hand"
    return f"Lost in {one_line(item.merge.describe())}{later}"


def _verdict(audit: Audit) -> tuple[Tone, str]:
    if audit.missing:
        return "bad", f"{_counts(audit)} lost and still missing"
    if not audit.scanned:
        return "warn", "Nothing was checked"
    if audit.unchecked:
        syncs = {gap.merge for gap in audit.unchecked}
        extent = " in full" if any(gap.path for gap in audit.unchecked) else ""
        return "warn", f"{count(len(syncs), 'sync')} could not be checked{extent}"
    if audit.basis and audit.basis.is_guessed:
        return "warn", "Nothing that those syncs lost is still missing, if upstream was guessed rightly"
    return "good", "Nothing that those syncs lost is still missing"


def _counts(audit: Audit) -> str:
    sides = Counter(item.side for item in audit.missing)
    parts = []
    if sides["fork"]:
        parts.append(count(sides["fork"], "customisation"))
    if sides["upstream"]:
        parts.append(count(sides["upstream"], "upstream change"))
    return " and ".join(parts)


def audit_outline(audit: Audit, folder: Path | None = None) -> Outline:
    """`folder` is the one that the patches are written to."""
    budget = Budget()
    tone, verdict = _verdict(audit)
    summary = f"{count(audit.scanned, 'sync')} scanned." if audit.scanned else "No past sync was found."
    if audit.skipped:
        summary += f" --limit reaches {audit.skipped:,} older ones."
    if audit.settled:
        summary += f" {_left_out(audit)}"
    summary = " ".join([summary, *_basis_lines(audit)])
    return Outline(
        title="Audit",
        commits={name: oid[:10] for name, oid in (("fork", audit.tip), ("upstream", audit.upstream)) if oid},
        tone=tone,
        verdict=verdict,
        summary=summary,
        vetoes_title="Still missing",
        vetoes=[Cause("", [_item(loss, budget, folder)]) for group in _by_cause(audit) for loss in group],
        unchecked=gaps_of(UncheckedView(_SCANNER, _place_of(gap), gap.reason) for gap in audit.unchecked),
    )


def _item(loss: Missing, budget: Budget, folder: Path | None) -> FindingItem:
    message = one_line(loss.message)
    snippets = budget.take(patch_snippet(f"patches/{loss.id}.patch restores it", loss.patch)) if loss.patch else []
    place = Place(loss.path, loss.line)
    item = FindingItem(loss.id, _SCANNER, "veto", place, message, message, note=_where_lost(loss), snippets=snippets)
    if loss.patch and folder:
        return replace(item, next_steps=[NextStep("Restore it", apply_patch(folder, loss.id))])
    show = one_line(f"git show -m {loss.merge.oid[:10]} -- {shlex.quote(loss.path)}")
    return replace(item, next_steps=[NextStep("See what that sync did to the file", show)])
