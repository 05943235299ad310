"""An audit, for a terminal, as JSON and as a folder of patches."""

from collections import Counter
from pathlib import Path

from click import style

from merge_system.audit import Audit
from merge_system.git.repo import decode
from merge_system.report.exhibits import Budget, patch_exhibit
from merge_system.report.schema import to_json
from merge_system.report.view import Cause, Item, Place, Tone, View
from merge_system.report.viewing import gaps_of
from merge_system.text.display import block, count, one_line

_SHOWN = 10


def audit_json(audit: Audit) -> str:
    findings = [
        {
            "id": item.id,
            "scanner": "three_way_diff",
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
    unchecked = [
        {"path": "", "scanner": "three_way_diff", "reason": f"{merge}: {reason}"} for merge, reason in audit.unchecked
    ]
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

    (folder / "patches").mkdir(parents=True, exist_ok=True)
    for item in audit.missing:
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
    worst = {(item.path, item.merge.oid): item for item in reversed(audit.missing)}
    shown = audit.missing if everything else [item for item in audit.missing if item in worst.values()][:_SHOWN]
    for item in shown:
        more = 0 if everything else places[item.path, item.merge.oid] - 1
        lines += [
            "",
            f"{style(item.id, bold=True)}  {one_line(item.path)}" + f" (and {more} more there)" * bool(more),
            f"  {one_line(item.message)}",
        ]
        later = "" if item.is_exact else ". Later work changed the place, so read the patch first"
        lines.append(style(f"  Lost in {one_line(item.merge.describe())}{later}", dim=True))
        lines += [block(decode(item.patch))] * patches
    lines += [f"\n… and {len(audit.missing) - len(shown):,} more (--all lists them)"] * (
        len(shown) < len(audit.missing)
    )
    lines += [f"\nUnchecked: {merge[:10]}: {one_line(reason)}" for merge, reason in audit.unchecked]
    if not audit.missing:
        return "\n".join([*lines, "", style("Nothing that those syncs lost is still missing.", fg="green", bold=True)])
    lines += [
        "",
        style(
            f"{count(len(audit.missing), 'customisation')} lost and still missing, the most serious first.",
            fg="red",
            bold=True,
        ),
    ]
    restore = (
        f"To restore one: git apply {one_line(str(folder))}/patches/ID.patch"
        if folder
        else "Next: merge audit --diff, or --output DIR for a patch each"
    )
    return "\n".join([*lines, restore])


def audit_view(audit: Audit) -> View:
    budget = Budget()
    items = [
        Item(
            item.id,
            "three_way_diff",
            "veto",
            Place(item.path, item.line),
            one_line(item.message),
            one_line(item.message),
            note=f"Lost in {one_line(item.merge.describe())}"
            + ". Later work changed the place, so read the patch first" * (not item.is_exact),
            exhibits=budget.take(patch_exhibit(f"patches/{item.id}.patch restores it", item.patch)),
        )
        for item in audit.missing
    ]
    tone: Tone
    summary = f"{count(audit.scanned, 'sync')} scanned."
    summary += f" --limit reaches {audit.skipped:,} older ones." * bool(audit.skipped)
    if items:
        tone, verdict = "bad", f"{count(len(items), 'customisation')} lost and still missing"
    elif not audit.scanned:
        tone, verdict, summary = "warn", "Nothing was checked", "No past sync was found."
    elif audit.unchecked:
        tone, verdict = "warn", f"{count(len(audit.unchecked), 'sync')} could not be checked"
    else:
        tone, verdict = "good", "Nothing that those syncs lost is still missing"
    return View(
        title="Audit",
        commits={name: oid[:10] for name, oid in (("fork", audit.tip), ("upstream", audit.upstream)) if oid},
        tone=tone,
        verdict=verdict,
        summary=summary,
        vetoes_title="Still missing",
        vetoes=[Cause("", [item]) for item in items],
        unchecked=gaps_of(("three_way_diff", merge[:10], reason) for merge, reason in audit.unchecked),
    )
