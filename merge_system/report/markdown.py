"""The report as a pull request's body.

A backslash does not stop GitHub from linking @names, #numbers and addresses, but a code span does. So all of a
repository's text but plain words goes in one. None goes in a table, whose cells are split before spans are read.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from merge_system.report.outline import Cause, File, FindingItem, Gap, Group, Outline, Place, clip
from merge_system.text.display import count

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
    commits = ", ".join(f"{name} {code(oid)}" for name, oid in outline.commits.items())
    title = f"{outline.title} {code(outline.ref)}" if outline.ref else outline.title
    head = f"## {_SIGNS[outline.tone]} {outline.verdict}\n\n{outline.summary}\n\n{title}: {commits}\n"
    sections = [section for section in _sections(outline) if section.rows]
    # Each section is sure of a little room, so that a thousand vetoes hide neither a question nor what is unchecked.
    kept = [_fitting(section, _RESERVED) for section in sections]
    spare = MAX_BYTES - _size(head) - sum(map(_size, map(_written, sections, kept)))
    for index, section in enumerate(sections):
        before = _size(_written(section, kept[index]))
        kept[index] = max(kept[index], _fitting(section, before + spare))
        spare -= _size(_written(section, kept[index])) - before
    return head + "".join(map(_written, sections, kept))


def _size(text: str) -> int:
    return len(_unclosing(text).encode())


def _unclosing(text: str) -> str:
    return _CLOSING.sub("\\g<0>\N{WORD JOINER}", text)


def _fitting(section: _Section, room: int) -> int:
    room -= _size(_written(section, 0))
    rows = section.rows[: section.most]
    for index, row in enumerate(rows):
        if (room := room - _size(row) - 1) < 0:
            return index
    return len(rows)


def _written(section: _Section, kept: int) -> str:
    rows = "".join(f"{_unclosing(row)}\n" for row in section.rows[:kept])
    cut = len(section.rows) - kept
    more = f"\n_{cut:,} of {len(section.rows):,} left out here; see `report.html` or `report.json`._\n" * bool(cut)
    if section.folded:
        return f"\n<details><summary>{section.title}</summary>\n\n{rows}{more}\n</details>\n"
    return f"\n### {section.title}\n\n{rows}{more}"


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code(text: str) -> str:
    text = clip(text, 240) or " "
    ticks, pad = _ticks(text, 1), " " * (text[0] in "` " or text[-1] in "` ")
    return f"{ticks}{pad}{text}{pad}{ticks}"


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
    more = [f"… and {total - len(rows):,} more"] * (total > len(rows))
    return "".join(f"\n  - {row}" for row in (*rows, *more))


def _sections(outline: Outline) -> Iterator[_Section]:
    yield _Section(outline.vetoes_title, [*map(_cause, outline.vetoes)])
    yield _Section("Questions", [_question(group, len(outline.questions) > _FEW) for group in outline.questions])
    yield _Section("Unchecked", [*map(_gap, outline.unchecked)])
    yield _Section("Remarks", [*map(_fenced, outline.remarks)])
    yield _Section("Waived", [*map(_cause, outline.waived)])
    yield _Section("Warnings", [*map(_cause, outline.warnings)], 30)
    yield _Section("Choices", [*map(_cause, outline.choices)], 30)
    checks = [
        f"- {code(check.scanner)}: {', '.join(text for _, text in check.results)}"
        + f"; {prose(check.note)}" * bool(check.note)
        for check in outline.checks
    ]
    yield _Section("Scanners", checks)
    yield _Section("Security-sensitive, taken from upstream", [f"- {code(path)}" for path in outline.sensitive], 30)
    asked = (file for group in outline.questions for file in group.files)
    yield _Section("The text of the open conflicts", [row for file in asked for row in _conflicts(file)], 20, True)
    merged = [f"- {_file(file)} ({prose(file.resolver)})" for file in outline.merged]
    yield _Section(f"Merged, worth a look ({len(merged):,})", merged, 50, True)
    folders = [
        f"- {code(folder.name)} risk {folder.risk:.2f}: {count(folder.files, 'file')}, "
        + count(folder.questions, "question")
        for folder in outline.folders
    ]
    yield _Section("Risk by folder", folders, 15, True)
    yield _Section("Logs", [f"- {code(path)}: {prose(label)}" for label, path in outline.logs.items()], 20, True)
    tables = [
        f"| {title} | |\n|---|--:|\n" + "".join(f"| {name} | {number:,} |\n" for name, number in rows.items())
        for title, rows in outline.counts.items()
    ]
    yield _Section("Files", tables, folded=True)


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
    advice = f". **Recommended: {group.recommended}**" * bool(group.recommended)
    if group.name:
        rows = [*map(_file, group.files[:_MAX_LISTED])]
        return f"- {code(group.name)}, {count(len(group.files), 'file')}{advice}" + _listed(rows, len(group.files))
    file = group.files[0]
    rows = [f"Evidence: {prose(file.evidence)}"] * bool(file.evidence)
    rows += [f"Latest in {side}: {code(commits[0])}" for side, commits in file.commits.items()]
    return f"- {_file(file)}{advice}" + _listed(rows, len(rows)) * (not brief)


def _gap(gap: Gap) -> str:
    scanners = ", ".join(map(code, gap.scanners))
    return f"- {scanners}: {prose(gap.reason)}" + _listed([*map(code, gap.names[:_MAX_LISTED])], len(gap.names))


def _conflicts(file: File) -> Iterator[str]:
    for snippet in (snippet for snippet in file.snippets if len(snippet.panes) > 1):
        texts = (f"──── {pane.name}\n" + clip("".join(p.text for p in pane.passages), 450) for pane in snippet.panes)
        yield f"In {code(str(Place(file.place.path)))}: {snippet.title.lower()}\n\n{_fenced(''.join(texts))}\n"
