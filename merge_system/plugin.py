"""The public API for plug-ins, of which `docs/plugins.md` is the reference. Every other module is internal."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pluggy
from msgspec import Struct

from merge_system.analysis.account import take_account
from merge_system.analysis.changes import Change
from merge_system.analysis.rulings import Ruling
from merge_system.config.settings import Config
from merge_system.gates.output import Output, Problem, Reading, parser
from merge_system.gates.run_mode import NotRun
from merge_system.git.objects import Blobs, Entry, Tree
from merge_system.plan.file_kinds import Nature
from merge_system.plan.sides import Side, SideHistory
from merge_system.plan.survey import FileChange
from merge_system.syntax.comment_styles import CommentStyle
from merge_system.syntax.language import Language, Part, Role, Traits
from merge_system.syntax.symbol_rules import Calls, Classes, Modules, Symbols
from merge_system.syntax.tree import parse
from merge_system.text.limits import BeyondLimits

if TYPE_CHECKING:
    from merge_system.gates.runs import GateRuns

__all__ = [
    "API_VERSION",
    "BeyondLimits",
    "Calls",
    "Change",
    "Classes",
    "CommentStyle",
    "Entry",
    "FileChange",
    "Finding",
    "GateContext",
    "Language",
    "Log",
    "Modules",
    "NotRun",
    "Note",
    "Output",
    "Part",
    "Problem",
    "Reach",
    "Reading",
    "Repair",
    "ResultFile",
    "Role",
    "ScanContext",
    "ScanItem",
    "Scar",
    "Severity",
    "Side",
    "Symbols",
    "Traits",
    "Unchecked",
    "hookimpl",
    "parse",
    "parser",
    "take_account",
]

API_VERSION = 2
"""Goes up when something that the guide documents is removed or changes its meaning."""

hookspec = pluggy.HookspecMarker("merge_system")
hookimpl = pluggy.HookimplMarker("merge_system")

Severity = Literal["veto", "warning", "choice"]
"""A choice is a person's decision between two changes that contradict each other. It is only listed."""


class Repair(Struct, frozen=True):
    """A mechanical change that removes a finding."""

    description: str
    """What it does, in a few words that start with a verb."""
    files: Mapping[str, bytes | None]
    """The new content of each file that it changes. None removes the file."""
    is_certain: bool = False
    """`merge fix` makes it without being given its id."""


class Finding(Struct, frozen=True):
    """A fault that the merge caused."""

    path: str
    """The file that the user must open."""
    message: str
    """What is wrong, in full. Code goes in backquotes."""
    severity: Severity = "veto"
    line: int | None = None
    key: str = ""
    """What is wrong, without line numbers or wording, so that the id outlives edits nearby. The message if empty."""
    loss: Side | None = None
    """The side whose change the file lacks. An answer for the file accepts that loss, unless `is_firm`."""
    cause: str = ""
    """Findings with one cause are shown together, under it."""
    fix: Callable[[], Repair | None] | None = None
    """Works out the repair, if there is one. It is called only when that is to be shown or made."""
    tags: tuple[str, ...] = ()
    """`merge waive TAG` waives all findings that have the tag."""
    text: tuple[bytes, ...] = ()
    """The lines to show below the message. The result lacks them, unless `is_back`."""
    is_back: bool = False
    """The result has `text`, though a side removed it."""
    signs: tuple[str, ...] = ()
    """What makes an accident likely. They order the findings."""
    parts: tuple[str, ...] = ()
    """A key for each change, if the finding is about several."""
    narrowed: "Callable[[Sequence[int]], Finding] | None" = None
    """Gives the finding for only some of `parts`, by their indexes. An answer may accept some and not others."""
    is_firm: bool = False
    """Only a waiver accepts it, and no answer."""
    brief: str = ""
    """The message without what `cause` says, if it repeats that."""
    detail: str = ""
    """The clause of the message that explains it, and that other findings may share."""
    commit: str = ""
    """The short id of the commit that `cause` names."""
    related: tuple[str, ...] = ()
    """The other files that the message names."""
    fault: str = ""
    """Findings with one fault, such as the callers of a changed function, are shown and waived as one."""
    claim: Literal["choice", "text"] | None = None
    """Only `three_way_diff` sets it: what an agent can make of this loss or new text by giving a reason."""

    @property
    def quoted(self) -> list[str]:
        """The pieces of code in the message."""
        return re.findall(r"`([^`]+)`", self.message)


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
    rulings: tuple[Ruling, ...] = ()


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

    `may_run` is unset in a command that only looks, such as `merge status`. `runs` then recalls earlier runs of the
    gates, and a scanner must start no command of its own.
    """

    scan: ScanContext
    runs: "GateRuns"
    found: Sequence[Finding | Reach]
    blocks: Callable[[Sequence[Finding]], bool]
    may_run: bool = True


@hookspec
def vet(context: ScanContext) -> Iterable[ScanItem]:  # type: ignore[empty-body]
    """Called after `scan`, and only for a result that a model or an agent made."""


@hookspec
def exercise(context: GateContext) -> Iterable[ScanItem]:  # type: ignore[empty-body]
    """Judge a result by running commands. It is called last, and only where gates may run, even if there are none."""


@hookspec
def scars(context: ScanContext, traced: Collection[str]) -> Iterable[Scar]:  # type: ignore[empty-body]
    """Beside `scan`, for `merge delta`: the scars in `context.changes`. Read history only for the `traced` paths."""


@hookspec
def scan(context: ScanContext) -> Iterable[ScanItem]:  # type: ignore[empty-body]
    """Judge a result. The scanner's name is that of its entry point in `merge_system.scanners`."""
