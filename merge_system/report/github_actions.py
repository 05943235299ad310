"""Output under GitHub Actions, whose runner reads commands from both stdout and stderr."""

from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

import click

from merge_system.report.outline import Cause, FindingItem, Gap, Group, Outline, Place, clip, items_of, question_text
from merge_system.text.display import count, inert, is_under_actions, one_line

# GitHub shows ten annotations of each level for a step, and drops the rest in silence.
MAX_PER_LEVEL = 10
_MAX_MESSAGE = 2_000
_MAX_QUOTED = 3


def publish(text: str, outline: Callable[[], Outline], *, as_json: bool) -> None:
    """Print a report. Under Actions nothing in it can be a command, and annotations follow on stderr."""
    click.echo(inert(text, as_json=as_json))
    if is_under_actions():
        for line in annotations(outline()):
            click.echo(line, err=True)


def annotations(outline: Outline) -> list[str]:
    """The count of what is left out is the first notice, so that it takes no finding's place and is never dropped."""
    errors = [_finding("error", item) for item in _across_causes(outline.vetoes)]
    # Questions and an agent's choices block the sync, so they come before the warnings.
    warnings = [_question(group) for group in outline.questions]
    warnings += [_finding("warning", item) for item in _across_causes(outline.to_confirm)]
    warnings += [_finding("warning", item) for item in _across_causes(outline.warnings)]
    texts = [_unchecked(gap) for gap in outline.unchecked]
    if max(len(errors), len(warnings), len(texts)) > MAX_PER_LEVEL:
        texts.insert(0, _count_all(outline))
    notices = [_command("notice", Place(""), "merge", text) for text in texts]
    return errors[:MAX_PER_LEVEL] + warnings[:MAX_PER_LEVEL] + notices[:MAX_PER_LEVEL]


def _across_causes(causes: Sequence[Cause]) -> Iterator[FindingItem]:
    """Each cause's first finding, then each one's second, so that one large cause does not hide the others."""
    for items in zip_longest(*(cause.items for cause in causes)):
        yield from filter(None, items)


def _count_all(outline: Outline) -> str:
    kinds = [
        (len(list(items_of(outline.vetoes))), "veto", "vetoes"),
        (len(outline.questions), "question", "questions"),
        (len(list(items_of(outline.to_confirm))), "choice to confirm", "choices to confirm"),
        (len(list(items_of(outline.warnings))), "warning", "warnings"),
        (len(outline.unchecked), "gap in the checks", "gaps in the checks"),
    ]
    counts = ", ".join(count(number, noun, plural) for number, noun, plural in kinds if number)
    return f"In all: {counts}. GitHub shows only {MAX_PER_LEVEL} annotations of each level; the report has the rest."


def _unchecked(gap: Gap) -> str:
    places = f" ({count(len(gap.names), 'place')})" if gap.names else ""
    return f"Unchecked: {gap.reason}{places}"


def _question(group: Group) -> str:
    file, *others = group.files
    text = question_text(file)
    if others:
        text += f" One answer also settles {count(len(others), 'more file')}."
    return _command("warning", file.place, "merge: question", text)


def _finding(level: str, item: FindingItem) -> str:
    text = "\n".join([item.message, *item.quote.shortened(_MAX_QUOTED)])
    return _command(level, item.place, f"merge: {item.scanner} {item.severity} {item.id}", text)


def _command(level: str, place: Place, title: str, message: str) -> str:
    properties = []
    if place.path:
        properties.append(f"file={_escape_property(one_line(place.path))}")
        if place.line:
            properties.append(f"line={place.line}")
    properties.append(f"title={_escape_property(title)}")
    return f"::{level} {','.join(properties)}::{_escape_data(clip(message, _MAX_MESSAGE))}"


def _escape_property(text: str) -> str:
    return _escape_data(text).replace(":", "%3A").replace(",", "%2C")


def _escape_data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
