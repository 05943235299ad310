"""From suggestions to the text of a config."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from merge_system.config.settings import ConfigSource, Retention
from merge_system.config.upstream import can_name_ref
from merge_system.config.yaml_writing import Indents, block_lines, inline
from merge_system.onboard.suggestions import SensitivePath, SuggestedAnswer, SuggestedGate, SuggestedLock, Suggestions
from merge_system.text.display import one_line

_HEADER = """\
# Settings for merge. Every key is optional, and paths are patterns as in .gitignore.
# To switch an entry on, remove the `# ` before each of its lines. Then run `merge doctor`."""
_UPSTREAM = """
# What plain `merge sync` fetches and merges."""
_GATES = """
# Commands that run on the fork and on the result, in a throwaway checkout. Only a new error is a veto.
# They execute upstream's code. `link` shows them your dependency folders.
# {tests} becomes the test files that the merge can affect, and {packages} their folders.
gates:"""
_LOCKS = """
# Makes a conflicted lock file again, once its manifests are merged. Without a command, it is a question.
lock_files:"""
_REGENERATE = """
# Makes a conflicted generated file again. The command runs in the top folder, once the other conflicts are settled.
regenerate:"""
_ANSWERS = """
# Standing answers, given in every sync. With `keys`, your value stays where both sides changed those keys.
# `keep-out` leaves out all that upstream does to these paths, new files too.
paths:"""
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


def render_config(suggestions: Suggestions) -> str:
    """Text that is known to load. Raises InvalidDocument for what no config can hold, such as two gates of one name."""
    text = "\n".join(_lines(suggestions)) + "\n"
    ConfigSource("the suggested config", text.encode()).parse()
    return text


def _lines(suggestions: Suggestions) -> Iterator[str]:
    yield _HEADER
    yield "version: 1"
    yield from _upstream_lines(suggestions)
    yield from _gate_lines(suggestions.gates)
    yield from _section(_LOCKS, suggestions.lock_files)
    yield from _section(_REGENERATE, suggestions.regenerate)
    yield from _section(_ANSWERS, suggestions.answers)
    yield from _sensitive_lines(suggestions.sensitive)
    yield from _retention_lines(suggestions.retention)
    if suggestions.model:
        yield _MODEL
        yield from (f"  {line}" for line in _fields(suggestions.model))


def _upstream_lines(suggestions: Suggestions) -> Iterator[str]:
    yield _UPSTREAM
    if suggestions.upstream_section:
        yield "upstream:"
        yield from (f"  {line}" for line in _fields(suggestions.upstream_section))
    elif suggestions.upstream and can_name_ref(suggestions.upstream):
        yield f"upstream: {inline(suggestions.upstream)}"
    else:
        yield "# upstream: upstream/main"


def _section(heading: str, entries: Sequence[SuggestedLock | SuggestedAnswer]) -> Iterator[str]:
    if entries:
        yield heading
    for entry in entries:
        yield from _entry(entry.rule, entry.off, entry.note)


def _gate_lines(gates: Sequence[SuggestedGate]) -> Iterator[str]:
    yield _GATES
    for gate in gates:
        yield from _entry(gate.gate, gate.off)
    if not gates:
        yield '  # - {name: check, command: "make check", parser: exit_code}'


def _sensitive_lines(paths: Sequence[SensitivePath]) -> Iterator[str]:
    yield _SENSITIVE
    for path in paths:
        comment = f"  # {one_line(path.note)}" if path.note else ""
        yield f"    - {inline(path.pattern)}{comment}"
    if not paths:
        yield '    # - "/billing/"'


def _retention_lines(rules: Sequence[Retention]) -> Iterator[str]:
    yield _RETENTION
    for rule in rules:
        yield from _entry(rule)
    if not rules:
        yield from _indented(_fields(Retention("Dockerfile", ("ENV CORP_MODE=1",))), commented=True)


def _entry(item: Struct, off: str = "", note: str = "") -> Iterator[str]:
    # Two marks, so that the remark stays a comment when an editor uncomments the whole block.
    if off:
        yield f"  ## {one_line(f'Off: {off}')}"
    if note:
        yield f"  ## {one_line(note)}"
    yield from _indented(_fields(item), commented=bool(off))


def _fields(item: Struct) -> list[str]:
    return block_lines(item, Indents())


def _indented(lines: Iterable[str], *, commented: bool) -> Iterator[str]:
    """The lines as one item of a YAML list."""
    margin = "  # " if commented else "  "
    for index, line in enumerate(lines):
        yield f"{margin}- {line}" if index == 0 else f"{margin}  {line}"
