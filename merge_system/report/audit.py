"""An audit, for a terminal, as JSON and as a folder of patches."""

from collections import Counter
from pathlib import Path

from click import style

from merge_system.git.repo import decode
from merge_system.history.audit import Audit, Missing
from merge_system.report.build import gaps_of
from merge_system.report.folder import remove_earlier_output
from merge_system.report.schema import to_json
from merge_system.report.snippets import Budget, patch_snippet
from merge_system.report.terminal_layout import COLOURS, dim
from merge_system.report.view_model import Cause, FindingItem, Place, Tone, View
from merge_system.text.display import block, count, one_line

_SHOWN = 10
_SCANNER = "three_way_diff"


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
        }
        for item in audit.missing
    ]
    unchecked = [{"path": "", "scanner": _SCANNER, "reason": f"{merge}: {reason}"} for merge, reason in audit.unchecked]
    return to_json(
        {
            "fork": audit.tip,
            "upstream": audit.upstream or None,
            "verdict": "vetoed" if findings else "clear",
            "syncs": audit.scanned,
            "older_syncs": audit.skipped,
            "findings": findings,
            "unchecked": unchecked,
        }
    )


def write_audit(audit: Audit, folder: Path) -> None:
    from merge_system.report.formats import write_formats

    remove_earlier_output(folder)
    (folder / "patches").mkdir(parents=True, exist_ok=True)
    for item in audit.missing:
        if item.patch:
            (folder / "patches" / f"{item.id}.patch").write_bytes(item.patch)
    (folder / "report.json").write_text(audit_json(audit) + "\n", encoding="ascii")
    write_formats(audit_view(audit), folder)


def render_audit(audit: Audit, *, everything: bool, patches: bool, folder: Path | None) -> str:
    if not audit.scanned:
        return (
            "No past sync was found, so nothing was checked. If there are some, name upstream's branch: --upstream REF"
        )
    older = f"; --limit reaches {audit.skipped:,} older ones" * bool(audit.skipped)
    lines = [
        f"{style('Audit', bold=True)} of {count(audit.scanned, 'sync')} with upstream at {audit.upstream[:10]}{older}"
    ]
    # One bad merge of one file must not crowd out the rest, so only its worst loss is in the short list.
    places = Counter((item.path, item.merge.oid) for item in audit.missing)
    worst: dict[tuple[str, str], Missing] = {}
    for item in audit.missing:
        worst.setdefault((item.path, item.merge.oid), item)
    shown = audit.missing if everything else list(worst.values())[:_SHOWN]
    for item in shown:
        more = 0 if everything else places[item.path, item.merge.oid] - 1
        lines += [
            "",
            f"{style(item.id, bold=True)}  {one_line(item.path)}" + f" (and {more} more there)" * bool(more),
            f"  {one_line(item.message)}",
            dim(f"  {_where_lost(item)}"),
        ]
        if patches and item.patch:
            lines.append(block(decode(item.patch)))
    if left_out := len(audit.missing) - len(shown):
        lines.append(f"\n… and {left_out:,} more (--all lists them)")
    lines += [f"\nUnchecked: {merge[:10]}: {one_line(reason)}" for merge, reason in audit.unchecked]
    tone, verdict = _verdict(audit)
    order = ", the most serious first" * bool(audit.missing)
    lines += ["", style(f"{verdict}{order}.", fg=COLOURS[tone], bold=True)]
    has_patches = any(item.patch for item in audit.missing)
    if has_patches and folder:
        lines.append(f"To restore one: git apply {one_line(str(folder))}/patches/ID.patch")
    elif has_patches:
        lines.append("Next: merge audit --diff, or --output DIR for the patches")
    return "\n".join(lines)


def _where_lost(item: Missing) -> str:
    later = "" if item.is_exact else ". Later work changed the place, so read the patch first"
    if not item.patch:
        later = ". No safe patch was found, so restore it by hand"
    return f"Lost in {one_line(item.merge.describe())}{later}"


def _verdict(audit: Audit) -> tuple[Tone, str]:
    if audit.missing:
        return "bad", f"{count(len(audit.missing), 'customisation')} lost and still missing"
    if not audit.scanned:
        return "warn", "Nothing was checked"
    if audit.unchecked:
        return "warn", f"{count(len(audit.unchecked), 'sync')} could not be checked"
    return "good", "Nothing that those syncs lost is still missing"


def audit_view(audit: Audit) -> View:
    budget = Budget()
    items = [
        FindingItem(
            item.id,
            _SCANNER,
            "veto",
            Place(item.path, item.line),
            one_line(item.message),
            one_line(item.message),
            note=_where_lost(item),
            snippets=budget.take(patch_snippet(f"patches/{item.id}.patch restores it", item.patch))
            if item.patch
            else (),
        )
        for item in audit.missing
    ]
    tone, verdict = _verdict(audit)
    summary = f"{count(audit.scanned, 'sync')} scanned." if audit.scanned else "No past sync was found."
    summary += f" --limit reaches {audit.skipped:,} older ones." * bool(audit.skipped)
    return View(
        title="Audit",
        commits={name: oid[:10] for name, oid in (("fork", audit.tip), ("upstream", audit.upstream)) if oid},
        tone=tone,
        verdict=verdict,
        summary=summary,
        vetoes_title="Still missing",
        vetoes=[Cause("", [item]) for item in items],
        unchecked=gaps_of((_SCANNER, merge[:10], reason) for merge, reason in audit.unchecked),
    )
