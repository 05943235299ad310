"""The fork's customisations, for a terminal, as JSON and as a page."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from click import style

from merge_system.history.delta.inventory import Delta, DeltaGroup, DeltaItem, authors_of
from merge_system.plugin import Scar
from merge_system.report.schema import to_json
from merge_system.report.terminal_layout import Page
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


def write_delta(delta: Delta, ref: str, folder: Path) -> None:
    from merge_system.report.html import render_page

    words = {"safe": one_line, "size": _size, "uptake": _uptake, "scar_text": _scar, "people": _people, "kind": _kind}
    lists = {"wholly": _absorbed(delta, "wholly"), "partly": _absorbed(delta, "partly"), "costly": _costly(delta)}
    page = render_page(
        "delta.html", delta=delta, ref=ref, summary=_summary(delta), notes=_notes(delta), **words, **lists
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "delta.json").write_text(delta_json(delta) + "\n", encoding="ascii")
    (folder / "delta.html").write_text(page, encoding="utf-8")


def render_delta(delta: Delta, ref: str, *, everything: bool, folder: Path | None) -> str:
    page, sides, items = Page(everything), delta.sides, delta.whole.items
    commits = f"fork {sides.fork[:10]}, upstream {sides.upstream[:10]}, base {sides.base[:10]}"
    page.lines += [f"{style('Delta', bold=True)} against {one_line(ref)}  {style(commits, dim=True)}", *_summary(delta)]
    for title, absorbed in (("Absorbed: upstream has the whole change", "wholly"), ("Partly absorbed", "partly")):
        rows = [f"{one_line(item.path)}  {style(_uptake(item), dim=True)}" for item in _absorbed(delta, absorbed)]
        page.section(title, rows, 8 if absorbed == "wholly" else 3)
    if 0 < len(items) <= _DETAILED:
        for item in items:
            page.section(one_line(item.path), _details(delta, item), 14)
    elif items:
        if not (everything or delta.paths):
            page.section("Conflicts most", _files(delta, _costly(delta)), 9)
        if len(delta.groups) > 1:
            has_features = delta.groups[0].is_feature
            page.section("By feature, then folder" if has_features else "By folder", _groups(delta.groups), 13)
        if everything:
            for group in delta.groups:
                page.section(one_line(group.name), _files(delta, group.items), 0)
        elif delta.paths or len(delta.groups) == 1:
            page.section("Files", _files(delta, items), 21)
    page.section("Fork and upstream now agree", map(one_line, delta.agreed), 3)
    page.lines += ["", *(style(note, dim=True) for note in _notes(delta))]
    if folder:
        page.lines.append(f"The page: {one_line(str(folder / 'delta.html'))}")
    elif len(items) > _DETAILED:
        page.lines.append("Next: add a PATH for its files, commits and scars, or --output DIR for a page")
    return "\n".join(page.lines).rstrip()


def _summary(delta: Delta) -> list[str]:
    whole = delta.whole
    where = f" in {one_line(', '.join(delta.paths))}" if delta.paths else ""
    if not whole.items:
        return [f"The fork has no customisations{where}"]
    kinds = ", ".join(f"{n:,} {kind}" for kind, n in Counter(item.kind for item in whole.items).most_common())
    wholly, partly = (len(_absorbed(delta, how)) for how in ("wholly", "partly"))
    absorbed = f"{wholly:,} wholly and {partly:,} in part" if wholly or partly else "none"
    return [
        f"The fork customises {count(len(whole.items), 'file')}{where}",
        f"{kinds}; +{whole.added:,} -{whole.removed:,} lines, from {count(len(whole.commits), 'commit')} by "
        f"{count(len(authors_of(whole.commits)), 'author')}.",
        f"{count(whole.conflicts_now, 'file conflicts', 'files conflict')} now. Upstream has absorbed {absorbed}.",
    ]


def _notes(delta: Delta) -> list[str]:
    notes = []
    if delta.sides.true_base:
        notes.append(
            f"Sizes and conflicts are from the true base, after a squashed sync; git's is {delta.sides.bases[0][:10]}."
        )
    if delta.sides.up_to_date:
        notes.append("The fork holds all of this upstream, so nothing can conflict or be newly absorbed.")
    if delta.replayed:
        among = f"the last {delta.replayed:,} of " * (delta.replayed < delta.syncs) + count(delta.syncs, "past sync")
        notes.append(f"Conflicts are git's: 'now' in this sync, 'past' on merging {among} again.")
    elif not delta.syncs:
        notes.append("No past sync was found to count conflicts in.")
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


def _uptake(item: DeltaItem) -> str:
    if item.absorbed == "wholly":
        return f"{_size(item)}; the sync leaves upstream's file"
    if item.absorbed_lines:
        return f"upstream has {item.absorbed_lines:,} of {count(item.size, 'changed line')}"
    return "upstream has part of the change"


def _scar(scar: Scar) -> str:
    if not scar.lines:
        return one_line(scar.story)
    more = f" and {len(scar.lines) - 1:,} more" * (len(scar.lines) > 1)
    return f"line {scar.lines[0]}{more}: {one_line(scar.story)}"


def _people(owner: DeltaItem | DeltaGroup, most: int = 3) -> str:
    names = [one_line(name) for name, _ in authors_of(owner.commits)]
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)


def _details(delta: Delta, item: DeltaItem) -> Iterator[str]:
    yield f"{_kind(item)}, {_size(item)}" + (f", by {_people(item)}" if item.commits else "")
    past = f"; conflicted in {item.past_conflicts} of {count(delta.replayed, 'past sync')}" * bool(delta.replayed)
    yield ("conflicts" if item.change.conflicted else "no conflict") + f" in this sync{past}"
    yield from (f"{style('scar', fg='yellow')} {_scar(scar)}" for scar in item.scars)
    yield from (one_line(commit.describe()) for commit in item.commits)


def _files(delta: Delta, items: Sequence[DeltaItem]) -> list[str]:
    rows = [
        (
            "yes" * item.change.conflicted,
            f"{item.past_conflicts}/{delta.replayed}" * bool(item.past_conflicts),
            _figure(len(item.scars)),
            _figure(len(item.commits)),
            _size(item),
            one_line(item.path) + style(f"  {_kind(item)}", dim=True) * (item.kind != "changed"),
        )
        for item in items
    ]
    return _table(("now", "past", "scars", "commits", "lines", "file"), rows)


def _groups(groups: Sequence[DeltaGroup]) -> list[str]:
    rows = [
        (
            *map(_figure, (group.conflicts_now, group.past_conflicts, len(group.items), len(group.commits))),
            f"+{group.added:,} -{group.removed:,}",
            f"{one_line(group.name)}  {style(_people(group, 1), dim=True)}",
        )
        for group in groups
    ]
    return _table(("now", "past", "files", "commits", "lines", "group"), rows)


def _figure(number: int) -> str:
    return f"{number:,}" if number else ""


def _table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> list[str]:
    """Names come last, so that a long one pushes no column aside."""
    widths = [max(map(len, column)) for column in zip(heads, *rows, strict=True)][:-1]
    head, *body = ("  ".join([*map(str.rjust, row, widths), row[-1]]) for row in (heads, *rows))
    return [style(head, dim=True), *body] if rows else []
