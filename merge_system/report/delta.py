"""The fork's customisations, for a terminal, as JSON and as a page."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from click import style

from merge_system.git.worktree import name_some
from merge_system.history.delta.inventory import Delta, DeltaGroup, DeltaItem, authors_of
from merge_system.history.delta.patches import PatchItem
from merge_system.plugin import Scar
from merge_system.report.schema import to_json
from merge_system.report.terminal_layout import Page, dim
from merge_system.text.display import count, one_line

_DETAILED = 3


def delta_json(delta: Delta) -> str:
    group_of = {item.path: group.name for group in delta.groups for item in group.items}
    return to_json(
        {
            "fork": delta.sides.fork,
            "upstream": delta.sides.upstream,
            "base": delta.sides.base,
            "syncs": {"found": delta.syncs, "replayed": delta.replayed},
            "totals": _group_fields(delta.whole),
            "groups": [{"name": g.name, "feature": g.is_feature} | _group_fields(g) for g in delta.groups],
            "files": [_item_fields(item) | {"group": group_of[item.path]} for item in delta.whole.items],
            "patches": None if delta.patches is None else [_patch_fields(patch) for patch in delta.patches],
            "agreed": delta.agreed,
            "commits": {c.oid: {"author": c.author, "date": c.date, "subject": c.subject} for c in delta.whole.commits},
            "unchecked": delta.unchecked,
        }
    )


def _group_fields(group: DeltaGroup) -> dict[str, object]:
    return {
        "files": len(group.items),
        "added": group.added,
        "removed": group.removed,
        "commits": len(group.commits),
        "authors": dict(authors_of(group.commits)),
        "conflicts_now": group.conflicts_now,
        "past_conflicts": group.past_conflicts,
        "scars": group.scars,
    }


def _item_fields(item: DeltaItem) -> dict[str, object]:
    return {
        "path": item.path,
        "base_path": item.change.base_path,
        "upstream_path": item.change.upstream_path,
        "kind": item.kind,
        "added": item.added,
        "removed": item.removed,
        "commits": [commit.oid for commit in item.commits],
        "authors": dict(authors_of(item.commits)),
        "scars": [{"story": scar.story, "lines": scar.lines} for scar in item.scars],
        "scars_complete": item.is_traced,
        "conflicts_now": item.change.conflicted,
        "past_conflicts": item.past_conflicts,
        "absorbed": item.absorbed,
        "absorbed_lines": item.absorbed_lines,
    }


def _patch_fields(patch: PatchItem) -> dict[str, object]:
    return {
        "commit": patch.commit.oid,
        "subject": patch.commit.subject,
        "author": patch.commit.author,
        "date": patch.commit.date,
        "files": [file.path for file in patch.files],
        "added": patch.added,
        "removed": patch.removed,
        "absorbed": patch.absorbed,
        "conflicts_now": bool(patch.conflicts),
        "conflicts": patch.conflicts,
    }


def write_delta(delta: Delta, ref: str, folder: Path) -> None:
    from merge_system.report.html import render_page

    page = render_page(
        "delta.html",
        "delta.js",
        delta=delta,
        ref=ref,
        summary=_summary(delta),
        notes=_notes(delta),
        group_numbers={item.path: number for number, group in enumerate(delta.groups) for item in group.items},
        # The functions that the template calls.
        safe=one_line,
        upstreams_share=_upstreams_share,
        scar_text=_scar,
        authors=_authors,
        people=_people,
        fate=_fate,
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "delta.json").write_text(delta_json(delta) + "\n", encoding="ascii")
    (folder / "delta.html").write_text(page, encoding="utf-8")


def render_delta(delta: Delta, ref: str, *, everything: bool, folder: Path | None) -> str:
    page, sides, items = Page(everything), delta.sides, delta.whole.items
    commits = f"fork {sides.fork[:10]}, upstream {sides.upstream[:10]}, base {sides.base[:10]}"
    page.lines += [f"{style('Delta', bold=True)} against {one_line(ref)}  {dim(commits)}", *_summary(delta)]
    page.section("Patches, oldest first", _patch_rows(delta.patches or (), everything), 40)
    page.section("Absorbed: upstream has the whole change", _absorbed_rows(delta, "wholly"), 8)
    page.section("Partly absorbed", _absorbed_rows(delta, "partly"), 3)
    if len(items) > _DETAILED:
        _add_tables(page, delta, everything)
    else:
        for item in items:
            page.section(one_line(item.path), _details(delta, item), 14)
    page.section("Fork and upstream now agree", map(one_line, delta.agreed), 3)
    page.lines += ["", *(dim(note) for note in _notes(delta))]
    if folder:
        page.lines.append(f"The page: {one_line(str(folder / 'delta.html'))}")
    elif len(items) > _DETAILED:
        page.lines.append("Next: add a PATH for its files, commits and scars, or --output DIR for a page")
    return "\n".join(page.lines).rstrip()


def _patch_rows(patches: Sequence[PatchItem], everything: bool) -> Iterator[str]:
    for number, patch in enumerate(patches, 1):
        commit = patch.commit
        row = f"{number:>3}  {commit.oid[:10]}  {one_line(commit.subject)}"
        if fate := _fate(patch):
            row += style(f"  [{one_line(fate)}]", fg="yellow" if patch.conflicts else "green")
        paths = [file.path for file in patch.files]
        files = ", ".join(paths) if everything else name_some(paths)
        details = f"{commit.author}, +{patch.added:,} -{patch.removed:,} in {files or 'no file'}"
        yield f"{row}\n     {dim(one_line(details))}"


def _fate(patch: PatchItem) -> str:
    """What a rebase on upstream does with it. Empty if it simply applies."""
    words = []
    if patch.absorbed != "no":
        words.append(f"{patch.absorbed} absorbed")
    if patch.conflicts:
        words.append(f"conflicts in {name_some(patch.conflicts)}")
    return "; ".join(words)


def _queue_summary(patches: Sequence[PatchItem]) -> Iterator[str]:
    if not patches:
        return
    absorbed = Counter(patch.absorbed for patch in patches)
    conflicting = [patch for patch in patches if patch.conflicts]
    yield (
        f"Of its {count(len(patches), 'patch', 'patches')}, {len(conflicting):,} will conflict in a rebase, "
        f"and upstream has absorbed {absorbed['wholly']:,} wholly and {absorbed['partly']:,} in part."
    )


def _absorbed_rows(delta: Delta, how: str) -> list[str]:
    return [f"{one_line(item.path)}  {dim(_upstreams_share(item))}" for item in _absorbed(delta, how)]


def _add_tables(page: Page, delta: Delta, everything: bool) -> None:
    if not everything and not delta.paths:
        page.section("Conflicts most", _files(delta, _costly(delta)), 9)
    if len(delta.groups) > 1:
        title = "By feature, then folder" if delta.groups[0].is_feature else "By folder"
        page.section(title, _groups(delta.groups), 13)
    if everything:
        for group in delta.groups:
            page.section(one_line(group.name), _files(delta, group.items), 0)
    elif delta.paths or len(delta.groups) == 1:
        page.section("Files", _files(delta, delta.whole.items), 21)


def _summary(delta: Delta) -> list[str]:
    whole = delta.whole
    where = f" in {one_line(', '.join(delta.paths))}" if delta.paths else ""
    if not whole.items:
        return [f"The fork has no customisations{where}", *_uptake(delta), *_queue_summary(delta.patches or ())]
    kinds = ", ".join(f"{n:,} {kind}" for kind, n in Counter(item.kind for item in whole.items).most_common())
    return [
        f"The fork customises {count(len(whole.items), 'file')}{where}",
        f"{kinds}; +{whole.added:,} -{whole.removed:,} lines, from {count(len(whole.commits), 'commit')} by "
        f"{count(len(authors_of(whole.commits)), 'author')}.",
        f"{count(whole.conflicts_now, 'file conflicts', 'files conflict')} now.",
        *_uptake(delta),
        *_queue_summary(delta.patches or ()),
    ]


def _uptake(delta: Delta) -> Iterator[str]:
    """A file on which both sides agree is no customisation any more, so it is counted apart from those absorbed."""
    wholly, partly = len(_absorbed(delta, "wholly")), len(_absorbed(delta, "partly"))
    if delta.agreed:
        yield f"Upstream now agrees with the fork on {count(len(delta.agreed), 'file')}, no longer customised."
    shares = []
    if wholly:
        shares.append(f"{wholly:,} wholly")
    if partly:
        shares.append(f"{partly:,} in part")
    if shares:
        yield f"Of the customised files, upstream has absorbed {' and '.join(shares)}."
    elif delta.whole.items and not delta.agreed:
        yield "Upstream has absorbed none."


def _notes(delta: Delta) -> list[str]:
    notes = []
    if delta.sides.true_base:
        notes.append(
            f"Sizes and conflicts are from the true base, after a squashed sync; git's is {delta.sides.bases[0][:10]}."
        )
    if delta.sides.up_to_date:
        notes.append("The fork holds all of this upstream, so nothing can conflict or be newly absorbed.")
    if delta.replayed:
        among = count(delta.syncs, "past sync")
        if delta.replayed < delta.syncs:
            among = f"the last {delta.replayed:,} of {among}"
        notes.append(f"Conflicts are git's: 'now' in this sync, 'past' on merging {among} again.")
    elif not delta.syncs:
        notes.append("No past sync was found to count conflicts in.")
    if any(patch.conflicts for patch in delta.patches or ()):
        notes.append("A patch's conflicts are git's, where those of earlier patches were settled for the fork.")
    if not all(item.is_traced for item in delta.whole.items):
        notes.append("History was searched for scars only in files that conflict now; --scars searches all.")
    return notes + [f"Unchecked: {one_line(reason)}." for reason in delta.unchecked]


def _absorbed(delta: Delta, how: str) -> list[DeltaItem]:
    found = (item for item in delta.whole.items if item.absorbed == how)
    return sorted(found, key=lambda item: (-item.absorbed_lines / (item.size or 1), item.path))


def _costly(delta: Delta) -> list[DeltaItem]:
    return [item for item in delta.whole.items if item.conflicts]


def _size(item: DeltaItem) -> str:
    return "not text" if item.added is None else f"+{item.added:,} -{item.removed:,}"


def _kind(item: DeltaItem) -> str:
    return f"renamed from {one_line(item.change.base_path or '')}" if item.kind == "renamed" else item.kind


def _upstreams_share(item: DeltaItem) -> str:
    if item.absorbed == "wholly":
        return f"{_size(item)}; the sync leaves upstream's file"
    if item.absorbed_lines:
        return f"upstream has {item.absorbed_lines:,} of {count(item.size, 'changed line')}"
    return "upstream has part of the change"


def _scar(scar: Scar) -> str:
    if not scar.lines:
        return one_line(scar.story)
    more = f" and {len(scar.lines) - 1:,} more" if len(scar.lines) > 1 else ""
    return f"line {scar.lines[0]}{more}: {one_line(scar.story)}"


def _authors(owner: DeltaItem | DeltaGroup) -> list[str]:
    return [one_line(name) for name, _ in authors_of(owner.commits)]


def _people(owner: DeltaItem | DeltaGroup, most: int = 3) -> str:
    names = _authors(owner)
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def _details(delta: Delta, item: DeltaItem) -> Iterator[str]:
    authors = f", by {_people(item)}" if item.commits else ""
    yield f"{_kind(item)}, {_size(item)}{authors}"
    conflicts = "conflicts in this sync" if item.change.conflicted else "no conflict in this sync"
    if delta.replayed:
        conflicts += f"; conflicted in {item.past_conflicts} of {count(delta.replayed, 'past sync')}"
    yield conflicts
    yield from (f"{style('scar', fg='yellow')} {_scar(scar)}" for scar in item.scars)
    yield from (one_line(commit.describe()) for commit in item.commits)


def _files(delta: Delta, items: Sequence[DeltaItem]) -> list[str]:
    rows = [
        (
            "yes" if item.change.conflicted else "",
            f"{item.past_conflicts}/{delta.replayed}" if item.past_conflicts else "",
            _figure(len(item.scars)),
            _figure(len(item.commits)),
            _size(item),
            one_line(item.path) if item.kind == "changed" else one_line(item.path) + dim(f"  {_kind(item)}"),
        )
        for item in items
    ]
    return _table(("now", "past", "scars", "commits", "lines", "file"), rows)


def _groups(groups: Sequence[DeltaGroup]) -> list[str]:
    rows = [
        (
            *map(_figure, (group.conflicts_now, group.past_conflicts, len(group.items), len(group.commits))),
            f"+{group.added:,} -{group.removed:,}",
            f"{one_line(group.name)}  {dim(_people(group, 1))}",
        )
        for group in groups
    ]
    return _table(("now", "past", "files", "commits", "lines", "group"), rows)


def _figure(number: int) -> str:
    return f"{number:,}" if number else ""


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """Names come last, so that a long one pushes no column aside."""
    if not rows:
        return []
    widths = [max(map(len, column)) for column in zip(heads, *rows, strict=True)]

    def aligned(row: Sequence[str]) -> str:
        *figures, name = row
        return "  ".join([*map(str.rjust, figures, widths), name])

    return [dim(aligned(heads)), *map(aligned, rows)]
