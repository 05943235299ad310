"""The report as a pull request's body.

A backslash does not stop GitHub from linking @names, #numbers and addresses, but a code span does. So all of a
repository's text but plain words goes in one. None goes in a table, whose cells are split before spans are read.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from merge_system.report.outline import (
    Cause,
    Check,
    File,
    FindingItem,
    Folder,
    Gap,
    Group,
    NextStep,
    Outline,
    Pane,
    clip,
)
from merge_system.report.scanner_labels import scanner_label
from merge_system.text.display import count, one_line

# GitHub takes 65,536 characters. Bytes are never fewer, and the rest is for a workflow's own words.
MAX_BYTES = 60_000
_RESERVED = 3_000
_MAX_LISTED = 8
_MAX_QUOTED = 4
_FEW = 30
_SIGNS = {"good": "✅", "warn": "⚠️", "bad": "⛔", "plain": ""}

_WORD = re.compile(r"(?:`[^`]*`|[^ ])+")
_PLAIN = re.compile(r"\(?(?![0-9a-fA-F]{7})(?:[A-Za-z0-9]+(?:[-'][A-Za-z]+)*|\d[\d,.]*%?|\d{4}-\d\d-\d\d|…)[,.;:)]*")
_QUOTED = re.compile(r"(\(?)`([^`]+)`((?:'s)?[,.;:)]*)")
# A body may become a commit message, in which a code span protects nothing.
_CLOSING = re.compile(r"(?i)\b(?:clos|fi|resol)(?=(?:e[sd]?|x|xe[sd]|ve[sd]?)[\s:`]+\S*?(?:#|gh-|/issues/|/pull/)\d)")


class _Section(NamedTuple):
    title: str
    rows: Sequence[str]
    most: int | None = None
    folded: bool = False


def render_markdown(outline: Outline) -> str:
    head = _head(outline)
    sections = [section for section in _sections(outline) if section.rows]
    # Each section is sure of a little room, so that a thousand vetoes hide neither a question nor what is unchecked.
    kept = [_rows_that_fit(section, _RESERVED) for section in sections]
    # What is left goes to the sections in order.
    spare = MAX_BYTES - _size(head) - sum(map(_size, map(_written, sections, kept)))
    for index, section in enumerate(sections):
        before = _size(_written(section, kept[index]))
        kept[index] = max(kept[index], _rows_that_fit(section, before + spare))
        spare -= _size(_written(section, kept[index])) - before
    return head + "".join(map(_written, sections, kept))


def _head(outline: Outline) -> str:
    paragraphs = [f"## {_SIGNS[outline.tone]} {outline.verdict}", outline.summary]
    if outline.position:
        paragraphs.append(f"At: {prose(outline.position)}")
    paragraphs.append("\n".join(f"- **{line.label}:** {prose(line.text)}" for line in outline.story))
    paragraphs.append(_next(outline.next_steps))
    commits = ", ".join(f"{name} {code(oid)}" for name, oid in outline.commits.items())
    title = f"{outline.title} {code(outline.ref)}" if outline.ref else outline.title
    paragraphs.append(f"{title}: {commits}")
    return _without_closing_keywords("\n\n".join(filter(None, paragraphs))) + "\n"


def _next(steps: Sequence[NextStep]) -> str:
    if not steps:
        return ""
    sentences = [f"{step.text}: {code(step.command)}." if step.command else f"{step.text}." for step in steps]
    return f"**Next:** {' '.join(sentences)}"


def _size(text: str) -> int:
    return len(_without_closing_keywords(text).encode())


def _without_closing_keywords(text: str) -> str:
    """Puts an invisible character into words such as `fixes #12`, with which GitHub would close an issue."""
    return _CLOSING.sub("\\g<0>\N{WORD JOINER}", text)


def _rows_that_fit(section: _Section, room: int) -> int:
    room -= _size(_written(section, 0))
    rows = section.rows[: section.most]
    for index, row in enumerate(rows):
        room -= _size(row) + 1
        if room < 0:
            return index
    return len(rows)


def _written(section: _Section, kept: int) -> str:
    rows = "".join(f"{_without_closing_keywords(row)}\n" for row in section.rows[:kept])
    cut = len(section.rows) - kept
    if cut:
        rows += f"\n_{cut:,} of {len(section.rows):,} left out here; see `report.html` or `report.json`._\n"
    if section.folded:
        return f"\n<details><summary>{section.title}</summary>\n\n{rows}\n</details>\n"
    return f"\n### {section.title}\n\n{rows}"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code(text: str) -> str:
    text = clip(text, 240) or " "
    # A backtick at either end would join the delimiter. Markdown strips one space from each end.
    if text[0] in "` " or text[-1] in "` ":
        text = f" {text} "
    ticks = _ticks(text, 1)
    return f"{ticks}{text}{ticks}"


def prose(text: str) -> str:
    """Not for the start of a line, where `1.` would begin a list."""
    return " ".join(map(_word, _WORD.findall(clip(text, 500))))


def _word(word: str) -> str:
    if quoted := _QUOTED.fullmatch(word):
        return f"{quoted[1]}{code(quoted[2])}{quoted[3]}"
    return word if _PLAIN.fullmatch(word) else code(word)


def _fenced(text: str) -> str:
    text = clip(text, 2_000).rstrip("\n")
    return f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}"


def _listed(rows: Sequence[str], total: int) -> str:
    if total > len(rows):
        rows = [*rows, f"… and {total - len(rows):,} more"]
    return "".join(f"\n  - {row}" for row in rows)


def _sections(outline: Outline) -> Iterator[_Section]:
    yield _Section(outline.vetoes_title, [*map(_cause, outline.vetoes)])
    yield _Section("Questions", [_question(group, len(outline.questions) > _FEW) for group in outline.questions])
    yield _Section(outline.parts_title, [f"- {code(row)}" for row in outline.parts])
    yield _Section("Unchecked", [*map(_gap, outline.unchecked)])
    yield _Section("Remarks", [*map(_fenced, outline.remarks)])
    yield _Section("Waived", [*map(_cause, outline.waived)])
    yield _Section("Warnings", [*map(_cause, outline.warnings)], most=30)
    yield _Section("An agent's choices, to confirm", [*map(_cause, outline.to_confirm)], most=30)
    yield _Section("Choices", [*map(_cause, outline.choices)], most=30)
    yield _Section("Scanners", [*map(_check, outline.checks)])
    sensitive = [f"- {code(path)}" for path in outline.sensitive]
    yield _Section("Security-sensitive, taken from upstream", sensitive, most=30)
    conflicts = [row for group in outline.questions for row in _conflicts(group)]
    yield _Section("The text of the open conflicts", conflicts, most=20, folded=True)
    merged = [f"- {_file(file)} ({prose(file.resolver)})" for file in outline.merged]
    yield _Section(f"Merged, worth a look ({len(merged):,})", merged, most=50, folded=True)
    yield _Section("Risk by folder", [*map(_folder, outline.folders)], most=15, folded=True)
    logs = [f"- {code(path)}: {prose(label)}" for label, path in outline.logs.items()]
    yield _Section("Logs", logs, most=20, folded=True)
    yield _Section("Files", [_table(title, rows) for title, rows in outline.counts.items()], folded=True)


def _check(check: Check) -> str:
    results = ", ".join(text for _, text in check.results)
    row = f"- **{prose(scanner_label(check.scanner))}**, {code(check.scanner)}: {results}"
    return f"{row}; {prose(check.note)}" if check.note else row


def _folder(folder: Folder) -> str:
    counts = f"{count(folder.files, 'file')}, {count(folder.questions, 'question')}"
    return f"- {code(folder.name)} risk {folder.risk:.2f}: {counts}"


def _table(title: str, rows: Mapping[str, int]) -> str:
    body = "".join(f"| {name} | {number:,} |\n" for name, number in rows.items())
    return f"| {title} | |\n|---|--:|\n{body}"


def _item(item: FindingItem, indent: str) -> str:
    """`indent` keeps the text below the message inside the list's item."""
    place = f"{code(str(item.place))}: " if item.place.path else "The merge: "
    row = f"{place}{prose(item.brief)} ({code(item.id)})"
    if item.waiver is not None:
        row += f". **Waived:** {prose(item.waiver)}"
    if item.note:
        row += f". {prose(item.note)}"
    if lines := item.quote.shortened(_MAX_QUOTED):
        row += "".join(f"\n{indent}{line}" for line in _fenced("\n".join(lines)).split("\n"))
    if item.next_steps:
        row += f"\n{indent}- {_next(item.next_steps)}"
    return row


def _cause(cause: Cause) -> str:
    if not cause.text:
        return f"- {_item(cause.items[0], '  ')}"
    head = f"- **Cause:** {prose(cause.text)}"
    if cause.command:
        head += f". {cause.waives}: {code(cause.command)}"
    return head + _listed([_item(item, "    ") for item in cause.items[:_MAX_LISTED]], len(cause.items))


def _file(file: File) -> str:
    return f"{code(str(file.place))} risk {file.risk:.2f}: {prose(file.reason)}"


def _question(group: Group, brief: bool) -> str:
    """Among many questions, naming them all matters more than the evidence for some."""
    advice = f". **Recommended: {group.recommended}**" if group.recommended else ""
    if group.name:
        rows = [*map(_grouped_file, group.files[:_MAX_LISTED])]
        head = f"- {count(len(group.files), 'file')}: {prose(group.label)}{advice}. {_next(group.next_steps)}"
        return head + _listed(rows, len(group.files))
    file = group.files[0]
    head = f"- {_file(file)}{advice}"
    if brief and not file.has_claims:
        return head
    rows = [f"Evidence: {prose(file.evidence)}"] if file.evidence else []
    rows += [f"Latest in {side}: {code(commits[0])}" for side, commits in file.commits.items()]
    if file.next_steps:
        rows.append(_next(file.next_steps))
    return head + _listed(rows, len(rows))


def _grouped_file(file: File) -> str:
    return f"{_file(file)}. Evidence: {prose(file.evidence)}" if file.has_claims else _file(file)


def _gap(gap: Gap) -> str:
    scanners = ", ".join(prose(scanner_label(scanner)) for scanner in gap.scanners)
    return f"- **{scanners}**: {prose(gap.reason)}" + _listed([*map(code, gap.names[:_MAX_LISTED])], len(gap.names))


def _conflicts(group: Group) -> Iterator[str]:
    for file in group.files:
        for snippet in file.snippets:
            # A snippet with one pane is a diff.
            if len(snippet.panes) > 1:
                text = "".join(map(_pane, snippet.panes))
                yield f"In {code(one_line(file.place.path))}: {snippet.title.lower()}\n\n{_fenced(text)}\n"


def _pane(pane: Pane) -> str:
    text = "".join(passage.text for passage in pane.passages)
    return f"──── {pane.name}\n{clip(text, 450)}"
