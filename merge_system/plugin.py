"""The whole public API for plug-ins. `docs/plugins.md` is the guide."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pluggy
from msgspec import Struct

from merge_system.analysis.account import take_account
from merge_system.analysis.changelogs import slid_entries
from merge_system.analysis.changes import Change
from merge_system.analysis.compare import due
from merge_system.analysis.line_units import IMPORT
from merge_system.analysis.tokens import is_word, line_tokens
from merge_system.config.settings import Config, Gate, ModuleRule
from merge_system.gates.output import Output, Problem, Reading, parser
from merge_system.gates.run_mode import NotRun, Version
from merge_system.git.history import Commit, Touch
from merge_system.git.objects import EXECUTABLE, SUBMODULE, SYMLINK, Blobs, Entry, Tree
from merge_system.plan.file_kinds import Nature, is_manifest
from merge_system.plan.sides import SIDE_NAMES, SIDES, Side, SideHistory, other
from merge_system.plan.survey import FileChange
from merge_system.syntax.bounds import why_unparsed
from merge_system.syntax.comments import split_comments
from merge_system.syntax.keywords import KEYWORDS
from merge_system.syntax.language import Language, Part, Role
from merge_system.syntax.languages import language_of
from merge_system.syntax.tree import Document, Node, parse
from merge_system.syntax.validity import new_duplicates, parses_as_well
from merge_system.system.parallel import spread
from merge_system.text.diff import differing_lines, hunks, is_binary, matches, similarity, split_lines, tokens, word_set
from merge_system.text.diff3 import differing_zones
from merge_system.text.display import count
from merge_system.text.draft import merge_lines
from merge_system.text.limits import MAX_LINE_BYTES, MAX_LINES, MAX_PARSED_BYTES, BeyondLimits
from merge_system.text.markers import new_marker_line
from merge_system.text.patterns import Expression, RunawayPattern, matcher
from merge_system.text.repeats import may_repeat
from merge_system.text.search import WordSearch
from merge_system.text.secrets import excerpt, find_secrets
from merge_system.text.versions import split_versions

if TYPE_CHECKING:
    from merge_system.gates.runs import GateRuns

__all__ = [
    "EXECUTABLE",
    "IMPORT",
    "KEYWORDS",
    "MAX_LINES",
    "MAX_LINE_BYTES",
    "MAX_PARSED_BYTES",
    "SIDES",
    "SIDE_NAMES",
    "SUBMODULE",
    "SYMLINK",
    "BeyondLimits",
    "Blobs",
    "Change",
    "Commit",
    "Config",
    "Document",
    "Entry",
    "Expression",
    "FileChange",
    "Finding",
    "Gate",
    "GateContext",
    "Language",
    "Log",
    "ModuleRule",
    "Node",
    "NotRun",
    "Note",
    "Output",
    "Part",
    "Problem",
    "Reach",
    "Reading",
    "ResultFile",
    "Role",
    "RunawayPattern",
    "ScanContext",
    "ScanItem",
    "Scar",
    "Severity",
    "Side",
    "Touch",
    "Tree",
    "Unchecked",
    "Version",
    "WordSearch",
    "count",
    "differing_lines",
    "differing_zones",
    "due",
    "excerpt",
    "find_secrets",
    "hookimpl",
    "hunks",
    "is_binary",
    "is_manifest",
    "is_word",
    "language_of",
    "line_tokens",
    "matcher",
    "matches",
    "may_repeat",
    "merge_lines",
    "new_duplicates",
    "new_marker_line",
    "other",
    "parse",
    "parser",
    "parses_as_well",
    "similarity",
    "slid_entries",
    "split_comments",
    "split_lines",
    "split_versions",
    "spread",
    "take_account",
    "tokens",
    "why_unparsed",
    "word_set",
]

hookspec = pluggy.HookspecMarker("merge_system")
hookimpl = pluggy.HookimplMarker("merge_system")

Severity = Literal["veto", "warning", "choice"]
"""A choice is a person's decision between two changes that contradict each other. It is only listed."""


class Finding(Struct, frozen=True):
    """A fault that the merge caused. `path` is the file that the user must open.

    `key` says what is wrong without line numbers or wording, so that the id, and any waiver, outlives
    edits nearby; it defaults to the message. `loss` names the side whose change this file lacks, which
    an answer for the file covers. Findings with one `cause` are shown together. `mend` gives the file as it
    would be without the fault, from which reports make a patch. `merge waive TAG` waives all that have that tag.

    `text` has the lines concerned, which reports show below the message. They are missing from the result, unless
    `is_back` says that they are there against a removal. `signs` name what makes an accident likely, and order the
    findings. One that tells of several changes has a key for each in `parts`. No answer covers one that `is_firm`.
    """

    path: str
    message: str
    severity: Severity = "veto"
    line: int | None = None
    key: str = ""
    loss: Side | None = None
    cause: str = ""
    mend: Callable[[], bytes] | None = None
    tags: tuple[str, ...] = ()
    text: tuple[bytes, ...] = ()
    is_back: bool = False
    signs: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()
    is_firm: bool = False


class Unchecked(Struct, frozen=True):
    """Something that the scanner should have judged and could not. `blocks` makes that a veto."""

    path: str
    reason: str
    blocks: bool = False


class Note(Struct, frozen=True):
    """A few words for the scanner's line in the report, such as a share kept."""

    text: str


class Reach(Struct, frozen=True):
    """A changed `name` in `path`: the other side's files that use it, and those that use them in turn."""

    path: str
    name: str
    users: tuple[str, ...]
    further: tuple[str, ...] = ()


class Log(Struct, frozen=True):
    """A command's full output, to which the report points."""

    label: str
    path: Path


ScanItem = Finding | Unchecked | Note | Reach | Log


class Scar(Struct, frozen=True):
    """Code of the fork's that must not be lost, and why. `lines` is empty where that is the whole file."""

    path: str
    story: str
    lines: tuple[int, ...] = ()


class ResultFile(Struct, frozen=True):
    """A file whose result is not simply git's clean merge. `path` is where the result has it."""

    change: FileChange
    path: str
    result: Entry | None
    nature: Nature
    made_by: Literal["rule", "model", "person"]
    is_sensitive: bool = False


class ScanContext(Struct, frozen=True):
    """What a scanner may look at.

    `changes` has every file on which the sides differ. `reworked` has the files that a rule, a merge
    driver or a person shaped. `undecided` names the files with an open question and no recommendation,
    which may still hold conflict markers. `kept_by_attribute` names those where the fork's `merge=ours` has
    dropped upstream's side. Scanners may keep work in `shared` for each other.

    After a squashed sync, `base` is newer than the one that git sees. `git_base` then has the older
    version of each reworked file that changed in between, by the file's path in the result.

    One merge may be scanned with several results. `memo` outlives the scan, for work whose key names all its inputs.
    """

    config: Config
    base: Tree
    fork: Tree
    upstream: Tree
    result: Tree
    changes: Mapping[str, FileChange]
    reworked: Sequence[ResultFile]
    undecided: frozenset[str]
    natures: Mapping[str, Nature]
    blobs: Blobs
    history: Mapping[Side, SideHistory]
    shared: dict[object, Any] = {}
    git_base: Tree = {}
    memo: dict[object, Any] = {}
    kept_by_attribute: frozenset[str] = frozenset()


class GateContext(Struct, frozen=True):
    """`found` is what the static scanners reported. `blocks` tells whether findings hold a veto that is not waived.

    `may_run` is unset in a command that only looks, such as `merge status`. The bench then recalls earlier runs, and a
    scanner must start no command of its own.
    """

    scan: ScanContext
    bench: "GateRuns"
    found: Sequence[Finding | Reach]
    blocks: Callable[[Sequence[Finding]], bool]
    may_run: bool = True


@hookspec
def vet(context: ScanContext) -> Iterable[ScanItem]:  # type: ignore[empty-body]
    """Called after `scan`, and only while a model's or an agent's result is on trial."""


@hookspec
def exercise(context: GateContext) -> Iterable[ScanItem]:  # type: ignore[empty-body]
    """Judge a result by running commands. It is called last, and only where gates may run, even if there are none."""


@hookspec
def scars(context: ScanContext, traced: Collection[str]) -> Iterable[Scar]:  # type: ignore[empty-body]
    """Beside `scan`, for `merge delta`: the scars in `context.changes`. Read history only for the `traced` paths."""


@hookspec
def scan(context: ScanContext) -> Iterable[ScanItem]:  # type: ignore[empty-body]
    """Judge a result. The scanner's name is that of its entry point in `merge_system.scanners`."""
