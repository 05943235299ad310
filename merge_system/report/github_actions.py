"""Output under GitHub Actions, whose runner reads commands from both stdout and stderr."""

from collections.abc import Callable, Iterator

import click

from merge_system.report.outline import FindingItem, Outline, Place, clip, items_of, question_text
from merge_system.text.display import count, inert, is_under_actions, one_line

MAX_ANNOTATIONS = 50
_MAX_MESSAGE = 2_000
_MAX_QUOTED = 3


def publish(text: str, outline: Callable[[], Outline], *, as_json: bool) -> None:
    """Print a report. Under Actions nothing in it can be a command, and annotations follow on stderr."""
    click.echo(inert(text, as_json=as_json))
    if is_under_actions():
        for line in annotations(outline()):
            click.echo(line, err=True)


def annotations(outline: Outline) -> list[str]:
    found = list(_annotations(outline))
    notices = []
    if len(found) > MAX_ANNOTATIONS:
        notices.append(f"{len(found) - MAX_ANNOTATIONS:,} more findings and questions are in the report.")
    for gap in outline.unchecked[:5]:
        places = f" ({count(len(gap.names), 'place')})" if gap.names else ""
        notices.append(f"Unchecked: {gap.reason}{places}")
    return found[:MAX_ANNOTATIONS] + [_command("notice", Place(""), "merge", text) for text in notices]


def _annotations(outline: Outline) -> Iterator[str]:
    yield from (_finding("error", item) for item in items_of(outline.vetoes))
    for group in outline.questions:
        file, *others = group.files
        text = question_text(file)
        if others:
            text += f" The group {group.name} has {count(len(others), 'more file')}."
        yield _command("warning", file.place, "merge: question", text)
    yield from (_finding("warning", item) for item in items_of(outline.warnings))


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
