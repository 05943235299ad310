"""Loading the scanners and running each on its own, so that none can hide another's result."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import EntryPoint
from typing import Any, get_args

import pluggy
from msgspec import Struct

from merge_system import plugin
from merge_system.errors import MergeError
from merge_system.git.repo import decode, encode
from merge_system.git.trailers import Answer, Source, Waiver
from merge_system.plugin import Finding, Log, Note, NotRun, Reach, ScanContext, ScanItem, Scar, Severity, Unchecked
from merge_system.scan.importance import importance
from merge_system.system.entry_points import SCANNERS, plugged_in
from merge_system.text.secrets import mask_secrets

ID_LENGTH = 10
_PART_ID_LENGTH = 12
_HOOKS = ("scan", "vet", "exercise")

_Function = Callable[[Any], Iterable[ScanItem]]


class Scanner(Struct, frozen=True):
    """`hooks` has the functions of each hook that the scanner implements."""

    hooks: Mapping[str, Sequence[_Function]]


class Reported(Struct, frozen=True):
    """`part_ids` has an id for each change that it tells of. These hold when the changes are grouped in another way.

    `waiver` is the reason for which it is waived, and `answer` the one that was given for the file of a choice.
    """

    id: str
    scanner: str
    finding: Finding
    part_ids: tuple[str, ...]
    waiver: str | None = None
    answer: Answer | None = None

    @property
    def commit(self) -> str:
        """The short id of the commit that is its cause, if one is."""
        tags = (tag for tag in self.finding.tags if is_commit_id(tag) and tag in self.finding.cause)
        return next(tags, "")

    @property
    def goes_with_cause(self) -> bool:
        """Whether waiving its cause waives it. A scar takes a decision of its own."""
        return self.scanner != "scar_list"

    @property
    def brief(self) -> str:
        """Its message, for where the cause is shown beside it."""
        message = self.finding.message.removesuffix(f"; {self.finding.cause}")
        return message.partition(f" (from {self.commit} ")[0] if self.commit else message

    @property
    def lines(self) -> list[str]:
        """Its text, without secrets. The lines are masked together, because a private key has several."""
        if not self.finding.text:
            return []
        return decode(mask_secrets(b"\n".join(self.finding.text))).split("\n")

    @property
    def decided_by(self) -> Source:
        """Who made a choice. A result whose author is unknown counts as a person's."""
        return self.answer.source if self.answer else "person"

    @property
    def reason(self) -> str:
        return self.answer.reason if self.answer else ""

    def waived_for(self, reason: str) -> Waiver:
        return Waiver(self.id, reason, self.finding.path, self.scanner, self.part_ids)

    @property
    def blocks(self) -> bool:
        return self.finding.severity == "veto" and self.waiver is None


class Scan(Struct, frozen=True):
    """`notes` has a key for every scanner that ran. `covered` has the losses that answers accept.

    `choices` has the changes that a person overruled, and that need no answer.
    """

    findings: tuple[Reported, ...] = ()
    unchecked: tuple[tuple[str, Unchecked], ...] = ()
    notes: Mapping[str, str] = {}
    reach: tuple[Reach, ...] = ()
    logs: tuple[Log, ...] = ()
    covered: tuple[Reported, ...] = ()
    choices: tuple[Reported, ...] = ()

    @property
    def vetoes(self) -> list[Reported]:
        return [reported for reported in self.findings if reported.blocks]

    @property
    def all_choices(self) -> list[Reported]:
        """With the losses that answers accept, but not those that a recommendation would."""
        answered = [reported for reported in self.covered if reported.answer]
        return sorted([*answered, *self.choices], key=lambda reported: -importance(reported.finding))


def is_commit_id(name: str) -> bool:
    return re.fullmatch(r"[0-9a-f]{7,64}", name) is not None


def by_cause(findings: Iterable[Reported]) -> list[list[Reported]]:
    """Each group stands where its first finding stood. A finding without a cause is a group of its own."""
    groups: dict[str, list[Reported]] = {}
    for reported in findings:
        groups.setdefault(reported.finding.cause or reported.id, []).append(reported)
    return list(groups.values())


def in_reading_order(findings: Iterable[Reported]) -> list[Reported]:
    return [reported for group in by_cause(findings) for reported in group]


def load_scanners(only: Collection[str] = ()) -> Mapping[str, Scanner | Exception]:
    if not (points := {point.name: point for point in plugged_in(SCANNERS)}):
        raise MergeError("no scanner is installed, so nothing could be checked. Install merge with pip.")
    return {name: _load(point) for name, point in points.items() if name in only or not only}


@cache
def _load(point: EntryPoint) -> Scanner | Exception:
    try:
        hooks = _hooks_of(point)
    except Exception as error:
        return error
    functions: dict[str, list[_Function]] = {}
    for hook in _HOOKS:
        for found in getattr(hooks, hook).get_hookimpls():
            functions.setdefault(hook, []).append(found.function)
    if not functions:
        return LookupError("it has no `scan` function marked with @hookimpl")
    return Scanner(functions)


def _hooks_of(point: EntryPoint) -> pluggy.HookRelay:
    manager = pluggy.PluginManager("merge_system")
    manager.add_hookspecs(plugin)
    manager.register(point.load(), point.name)
    manager.check_pending()  # a misspelt hook would never be called
    return manager.hook


def scanners_with(hook: str, only: Collection[str] = ()) -> dict[str, Scanner | Exception]:
    """A scanner that failed to load counts under `scan`, so that it is reported once."""
    found = {}
    for name, scanner in load_scanners(only).items():
        hooks = scanner.hooks if isinstance(scanner, Scanner) else ("scan",)
        if hook in hooks:
            found[name] = scanner
    return found


def run_scanners(context: ScanContext, only: Collection[str] = ()) -> Scan:
    on_trial = any(file.made_by == "model" for file in context.reworked)
    hooks = ("scan", "vet") if on_trial else ("scan",)
    return joined([run_hook(hook, context, lambda _name: context, only) for hook in hooks])


def run_hook(hook: str, context: ScanContext, argument: Callable[[str], object], only: Collection[str] = ()) -> Scan:
    """Each scanner that has `hook` is given the `argument` for its name."""
    findings: list[Reported] = []
    unchecked = []
    notes = {}
    reach: list[Reach] = []
    logs: list[Log] = []
    for name, scanner in scanners_with(hook, only).items():
        items = _collect(name, scanner, hook, argument(name))
        logs += (item for item in items if isinstance(item, Log))
        notes[name] = "; ".join(item.text for item in items if isinstance(item, Note))
        unchecked += [(name, item) for item in items if isinstance(item, Unchecked)]
        reach += (item for item in items if isinstance(item, Reach))
        blocking = [
            Finding(item.path, f"could not be checked: {item.reason}", key=_content_key(context, item))
            for item in items
            if isinstance(item, Unchecked) and item.blocks
        ]
        findings += identify(name, [*(item for item in items if isinstance(item, Finding)), *blocking])
    faults = tuple(item for item in findings if item.finding.severity != "choice")
    choices = tuple(item for item in findings if item.finding.severity == "choice")
    return Scan(faults, tuple(unchecked), notes, tuple(reach), tuple(logs), choices=choices)


def find_scars(context: ScanContext, traced: Collection[str]) -> tuple[list[Scar], list[str]]:
    """The scars that the scanners know of, and a line for each scanner that could not say."""
    found: list[Scar] = []
    failures = []
    for name, point in {point.name: point for point in plugged_in(SCANNERS)}.items():
        try:
            found += (scar for scars in _hooks_of(point).scars(context=context, traced=traced) for scar in scars)
        except (Exception, SystemExit) as error:
            failures.append(f"the {name} scanner could not list scars: {error!r}")
    return found, failures


def joined(scans: Sequence[Scan]) -> Scan:
    """Where they differ on a finding or a note, the first holds."""
    findings: dict[str, Reported] = {}
    notes: dict[str, str] = {}
    for scan in scans:
        findings |= {reported.id: reported for reported in scan.findings if reported.id not in findings}
        notes |= {name: note for name, note in scan.notes.items() if not notes.get(name)}
    return Scan(
        tuple(sorted(findings.values(), key=lambda item: -importance(item.finding))),
        tuple(dict.fromkeys(item for scan in scans for item in scan.unchecked)),
        notes,
        tuple(dict.fromkeys(item for scan in scans for item in scan.reach)),
        tuple(dict.fromkeys(item for scan in scans for item in scan.logs)),
        tuple({item.id: item for scan in scans for item in scan.covered}.values()),
        tuple({item.id: item for scan in scans for item in scan.choices}.values()),
    )


def _content_key(context: ScanContext, item: Unchecked) -> str:
    """A waiver for an unread file holds for that content only."""
    return f"unchecked {context.result.get(item.path)}"


def _collect(name: str, scanner: Scanner | Exception, hook: str, context: object) -> list[ScanItem]:
    if isinstance(scanner, Exception):
        return [Unchecked("", f"the {name} scanner failed to load: {scanner!r}", blocks=True)]
    return [item for function in scanner.hooks[hook] for item in _call(name, function, context)]


def _call(name: str, function: _Function, context: object) -> list[ScanItem]:
    items = []
    try:
        for item in function(context) or ():
            if not isinstance(item, ScanItem):
                raise TypeError(f"it gave {item!r}, not a Finding, Unchecked, Note or Reach")
            if isinstance(item, Finding) and item.severity not in get_args(Severity):
                raise ValueError(f"it gave the severity {item.severity!r}")
            items.append(item)
    except NotRun as reason:
        items.append(Unchecked("", f"the commands of {name}: {reason}"))
    except (Exception, SystemExit) as error:
        items.append(Unchecked("", f"the {name} scanner crashed: {error!r}", blocks=True))
    return items


def identify(scanner: str, findings: Iterable[Finding]) -> Iterable[Reported]:
    """Equal findings, and equal changes, are numbered, so that a decision on one does not hold for the next."""
    repeats: Counter[str] = Counter()

    def digest(identity: str, length: int) -> str:
        repeats[identity] += 1
        return hashlib.sha256(encode(f"{identity}\0{repeats[identity]}")).hexdigest()[:length]

    for finding in findings:
        place, key = f"{scanner}\0{finding.path}", finding.key or finding.message
        part_ids = tuple(digest(f"{place}\0part\0{part}", _PART_ID_LENGTH) for part in finding.parts or (key,))
        yield Reported(digest(f"{place}\0{key}", ID_LENGTH), scanner, finding, part_ids)
