"""From suggestions to the text of a config."""

import re
import shlex
from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import fields

from merge_system.config.settings import ConfigSource, Retention
from merge_system.errors import InvalidDocument
from merge_system.onboard.suggestions import Suggestions
from merge_system.text.display import one_line

_HEADER = """\
# Settings for merge. Every key is optional, and paths are patterns as in .gitignore.
# To switch an entry on, remove the `# ` before each of its lines. Then run `merge doctor`."""
_GATES = """
# Commands that run on the fork and on the result, in a throwaway checkout. Only a new error is a veto.
# They execute upstream's code. `link` shows them your dependency folders.
# {tests} becomes the test files that the merge can affect, and {packages} their folders.
gates:"""
_LOCKS = """
# Makes a conflicted lock file again, once its manifests are merged. Without a command, it is a question.
lock_files:"""
_SENSITIVE = """
# Where both sides changed such a file, you are asked, even if git merges it cleanly.
# Paths with words such as auth, crypto, permission or secret count already.
sensitive:
  paths:"""
_RETENTION = """
# Lines that must stay. A merge that loses one is vetoed.
config_retention:"""
_MODEL = """
# Excerpts of your code are sent to this model. Its key comes from the environment, never from this file.
model:"""

_PLAIN = re.compile(r"[A-Za-z_][\w./-]*", re.ASCII)
_YAML_WORDS = {"null", "true", "false", "yes", "no", "on", "off"}


def render_config(suggestions: Suggestions) -> str:
    """Text that is known to load. Raises InvalidDocument for what no config can hold, such as two gates of one name."""
    text = "\n".join(_lines(suggestions)) + "\n"
    ConfigSource("the suggested config", text.encode()).parse()
    return text


def _lines(suggestions: Suggestions) -> Iterator[str]:
    yield _HEADER
    if suggestions.upstream:
        yield f"# To sync: merge {one_line(shlex.quote(suggestions.upstream))}"
    yield "version: 1"
    yield _GATES
    for gate in suggestions.gates:
        yield from _entry(gate.gate, gate.off)
    if not suggestions.gates:
        yield '  # - {name: check, command: "make check", parser: exit_code}'
    if suggestions.lock_files:
        yield _LOCKS
    for lock in suggestions.lock_files:
        yield from _entry(lock.rule, lock.off, lock.note)
    yield _SENSITIVE
    for path in suggestions.sensitive:
        yield f"    - {_value(path.pattern)}" + (f"  # {one_line(path.note)}" if path.note else "")
    if not suggestions.sensitive:
        yield '    # - "/billing/"'
    yield _RETENTION
    for rule in suggestions.retention:
        yield from _entry(rule)
    if not suggestions.retention:
        yield from _indented(_fields(Retention("Dockerfile", ("ENV CORP_MODE=1",))), commented=True)
    if suggestions.model:
        yield _MODEL
        yield from (f"  {line}" for line in _fields(suggestions.model))


def _entry(item: Struct, off: str = "", note: str = "") -> Iterator[str]:
    # Two marks, so that the remark stays a comment when an editor uncomments the whole block.
    yield from (f"  ## {one_line(remark)}" for remark in (off and f"Off: {off}", note) if remark)
    yield from _indented(_fields(item), commented=bool(off))


def _fields(item: Struct) -> Iterator[str]:
    for field in fields(item):
        if (value := getattr(item, field.name)) != field.default:
            yield f"{field.name}: {_value(value)}"


def _indented(lines: Iterable[str], *, commented: bool) -> Iterator[str]:
    for index, line in enumerate(lines):
        yield f"  {'# ' if commented else ''}{'  ' if index else '- '}{line}"


def _value(value: object) -> str:
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_value, value))}]"
    if not isinstance(value, str):
        return str(value)
    if _PLAIN.fullmatch(value) and value.lower() not in _YAML_WORDS:
        return value
    return f'"{"".join(map(_escaped, value))}"'


def _escaped(letter: str) -> str:
    if "\ud800" <= letter <= "\udfff":
        raise InvalidDocument("a config is UTF-8, and cannot hold other bytes. In a pattern, write ? for each.")
    if letter in '"\\':
        return f"\\{letter}"
    return letter if letter.isprintable() else letter.encode("unicode_escape").decode()
