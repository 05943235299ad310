"""The version of a schema, a protocol or a file format, which each side raised to one number for its own change."""

import re
from collections.abc import Sequence

from merge_system.analysis.checks import is_test_file
from merge_system.git.history import Touch
from merge_system.git.repo import encode
from merge_system.plan.file_kinds import file_type
from merge_system.plan.sides import SIDES
from merge_system.plugin import Finding, ScanContext, Side
from merge_system.syntax.comments import split_comments
from merge_system.text.regexes import lazy_regex
from merge_system.text.secrets import excerpt

from .raised import Raised, raised_numbers
from .texts import ChangedFile, Texts, read_texts, words

_VERSION_WORDS = frozenset(b"version ver revision rev epoch".split())
_FORMAT_WORDS = frozenset(
    b"abi api bytecode cache catalog config data database db encoding file format index layout message migration model "
    b"net network proto protocol save schema serial serialization settings snapshot state storage store wire".split()
)
# These are set by a release, or by what the project is built with.
_OTHER_WORDS = frozenset(b"build code compile major max min minimum minor patch release required sdk target".split())
# A name with only these besides says nothing, and then its file has to.
_EMPTY_WORDS = frozenset(
    b"const constexpr current define export final int integer k latest let long number override private pub public "
    b"static t u i uint unsigned user pragma val var".split()
)
_ABOUT_FORMATS = lazy_regex(rb"(?i)schema|migrat|database|protocol|seriali[sz]|pragma user_version")
_STEP = lazy_regex(rb"(?i)version|migrat|upgrade")
_BRANCH = lazy_regex(rb"\W*(?:if|elif|elsif|else|case|when)\b")
_YEARS = range(1990, 2100)
_MAX_FILES = 50

_Lines = set[tuple[str, bytes]]


def raised_versions(texts: Texts) -> list[Raised]:
    versions = raised_numbers(texts, _may_be_version)
    return [version for version in versions if version.is_raised_once and _is_of_format(version)]


def check_versions(context: ScanContext, file: ChangedFile, reported: Sequence[str]) -> list[Finding]:
    """`reported` are the messages of the vetoes against steps."""
    texts = read_texts(context, file)
    findings = []
    for version in raised_versions(texts) if texts else ():
        if _is_reported(version, reported):
            continue
        shown = excerpt(version.text)
        if _has_step_of_each_side(version):
            message = f"each side added its own step for {shown}; renumber one, and raise the version again"
            findings.append(Finding(file.path, message, "veto", version.line, _key(version)))
        elif _is_for_different_changes(context, version):
            message = f"both sides raised {shown} from {version.base} for different changes; raise it again"
            findings.append(Finding(file.path, message, "warning", version.line, _key(version)))
    return findings


def _key(version: Raised) -> str:
    return f"version {version.lead.strip().decode(errors='replace')} {version.result}"


def _may_be_version(lead: bytes, _rest: bytes) -> bool:
    named = set(words(lead))
    is_comparison = lead.rstrip().endswith((b"<", b">", b"==", b"!=", b"<=", b">="))
    return bool(named & _VERSION_WORDS) and not named & _OTHER_WORDS and not is_comparison


def _is_of_format(version: Raised) -> bool:
    path = version.texts.path
    if version.result in _YEARS or is_test_file(path):
        return False
    named = set(words(version.lead)) - _VERSION_WORDS - _EMPTY_WORDS
    if named:
        return not named.isdisjoint(_FORMAT_WORDS)
    if _ABOUT_FORMATS.search(encode(path)):
        return True
    return file_type(path) == "source" and bool(_ABOUT_FORMATS.search(version.texts.result))


def _is_reported(version: Raised, reported: Sequence[str]) -> bool:
    numbered = re.compile(rf"number (?:{version.base}|{version.result})\b")
    return any(map(numbered.search, reported))


def _live_lines(path: str, content: bytes) -> set[bytes]:
    lines = split_comments(path, content)[0].split(b"\n")
    return {line.strip() for line in lines if words(line)}


def _has_step_of_each_side(version: Raised) -> bool:
    """Whether each side's step for the number has a line of its own, which the result keeps."""
    texts = version.texts
    base, result = _live_lines(texts.path, texts.base), _live_lines(texts.path, texts.result)
    fork, upstream = (_lines_of_steps(version, side, base) for side in (texts.fork, texts.upstream))
    return bool((fork - upstream) & result and (upstream - fork) & result)


def _lines_of_steps(version: Raised, side: bytes, base: set[bytes]) -> set[bytes]:
    """The side's new lines that open a step for the number, and those indented under one that the result keeps."""
    path = version.texts.path
    result = _live_lines(path, version.texts.result)
    found = set()
    step_margin = None
    for line in split_comments(path, side)[0].split(b"\n"):
        text = line.strip()
        if not words(text):
            continue
        margin = len(line) - len(line.lstrip())
        if step_margin is None or margin <= step_margin:
            is_step = text not in base and text in result and _opens_step(version, text, base)
            step_margin = margin if is_step else None
        if step_margin is not None and text not in base:
            found.add(text)
    return found


def _opens_step(version: Raised, line: bytes, base: set[bytes]) -> bool:
    """As `def upgrade_to_5_badges` does, or `if v < 5:` where the base has `if v < 4:`."""
    if line.startswith(version.lead.strip()):
        return False
    number = re.compile(rb"(?<![\d.])0*%d(?![\d.])" % version.result)
    if number.search(line) and _STEP.search(line):
        return True
    if not _BRANCH.match(line):
        return False
    # A ladder may test the version that a step leads to, or the one that it starts from.
    for own in (version.result, version.base):
        previous, count = re.subn(rb"(?<![\w.])%d(?![\w.])" % own, b"%d" % (own - 1), line)
        if count and previous in base:
            return True
    return False


def _is_for_different_changes(context: ScanContext, version: Raised) -> bool:
    """Where the sides have a new line in common, one took the change from the other."""
    own, theirs = (_changes_with(context, version, side) for side in SIDES)
    return bool(own and theirs) and own.isdisjoint(theirs)


def _changes_with(context: ScanContext, version: Raised, side: Side) -> _Lines:
    """The lines that a side changed in the version's file, and elsewhere in the commit that raised it."""
    texts = version.texts
    edits = [(texts.path, texts.base, texts.fork if side == "fork" else texts.upstream)]
    for path, touch in _raising_commit(context, version, side)[:_MAX_FILES]:
        edits.append((path, context.blobs.content(touch.old), context.blobs.content(touch.new)))
    changed: _Lines = set()
    for path, old, new in edits:
        lines = _live_lines(path, old) ^ _live_lines(path, new)
        changed.update((path, line) for line in lines if not line.startswith(version.lead.strip()))
    return changed


def _raising_commit(context: ScanContext, version: Raised, side: Side) -> list[tuple[str, Touch]]:
    """What it did to other source files."""
    history, own_path = context.history[side], version.texts.path
    raised = b"%b%d" % (version.lead, version.result)
    commits = set()
    for commit, old, new in history.touches({own_path})[own_path]:
        is_raising = raised in context.blobs.content(new) and raised not in context.blobs.content(old)
        if is_raising and len(commit.parents) == 1:
            commits.add(commit.oid)
    if not commits:
        return []
    tree = context.fork if side == "fork" else context.upstream
    paths = {path for path, _ in tree.items() - context.base.items() if file_type(path) == "source"}
    found = []
    for path, touches in sorted(history.touches(paths - {own_path}).items()):
        found += [(path, touch) for touch in touches if touch.commit.oid in commits]
    return found
