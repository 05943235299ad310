"""The whole public API for plug-ins. `docs/plugins.md` is the guide."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import pluggy
from msgspec import Struct

from merge_system.config import Config
from merge_system.git.history import Commit, Touch
from merge_system.git.objects import EXECUTABLE, SUBMODULE, SYMLINK, Blobs, Entry, Tree
from merge_system.parallel import spread
from merge_system.patterns import matcher
from merge_system.plan.nature import Nature
from merge_system.plan.sides import SIDE_NAMES, SIDES, Side, SideHistory, other
from merge_system.plan.survey import FileChange
from merge_system.syntax.comments import split_comments
from merge_system.syntax.language import Language, Part, Role
from merge_system.text.diff import hunks, is_binary, similarity, split_lines, tokens
from merge_system.text.diff3 import differing_zones
from merge_system.text.display import count, excerpt
from merge_system.text.draft import new_marker_line
from merge_system.text.versions import split_versions

__all__ = [
    "EXECUTABLE",
    "SIDES",
    "SIDE_NAMES",
    "SUBMODULE",
    "SYMLINK",
    "Commit",
    "Config",
    "Entry",
    "FileChange",
    "Finding",
    "Language",
    "Note",
    "Part",
    "ResultFile",
    "Role",
    "ScanContext",
    "ScanItem",
    "Severity",
    "Side",
    "Touch",
    "Tree",
    "Unchecked",
    "count",
    "differing_zones",
    "excerpt",
    "hookimpl",
    "hunks",
    "is_binary",
    "matcher",
    "new_marker_line",
    "other",
    "similarity",
    "split_comments",
    "split_lines",
    "split_versions",
    "spread",
    "tokens",
]

hookspec = pluggy.HookspecMarker("merge_system")
hookimpl = pluggy.HookimplMarker("merge_system")

Severity = Literal["veto", "warning"]


class Finding(Struct, frozen=True):
    """A fault that the merge caused. `path` is the file that the user must open.

    `key` says what is wrong without line numbers or wording, so that the id, and any waiver, outlives
    edits nearby; it defaults to the message. `loss` marks a change of one side that this file lacks,
    which an answer for the file covers. Findings with one `cause` are shown together.
    """

    path: str
    message: str
    severity: Severity = "veto"
    line: int | None = None
    key: str = ""
    loss: bool = False
    cause: str = ""


class Unchecked(Struct, frozen=True):
    """Something that the scanner should have judged and could not. `blocks` makes that a veto."""

    path: str
    reason: str
    blocks: bool = False


class Note(Struct, frozen=True):
    """A few words for the scanner's line in the report, such as a share kept."""

    text: str


ScanItem = Finding | Unchecked | Note


class ResultFile(Struct, frozen=True):
    """A file whose result is not simply git's clean merge. `path` is where the result has it."""

    change: FileChange
    path: str
    result: Entry | None
    nature: Nature
    made_by: Literal["rule", "person"]


class ScanContext(Struct, frozen=True):
    """What a scanner may look at.

    `changes` has every file on which the sides differ. `reworked` has the files that a rule, a merge
    driver or a person shaped. `undecided` names the files with an open question and no recommendation,
    which may still hold conflict markers.
    """

    config: Config
    base: Tree
    fork: Tree
    upstream: Tree
    result: Tree
    changes: Mapping[str, FileChange]
    reworked: Sequence[ResultFile]
    undecided: frozenset[str]
    blobs: Blobs
    history: Mapping[Side, SideHistory]


@hookspec
def scan(context: ScanContext) -> Iterable[ScanItem]:  # type: ignore[empty-body]
    """Judge a result. The scanner's name is that of its entry point in `merge_system.scanners`."""
