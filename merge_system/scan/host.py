"""Loading the scanners and running each on its own, so that none can hide another's result."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import EntryPoint
from typing import Any, get_args

import pluggy
from msgspec import Struct

from merge_system import plugin
from merge_system.errors import MergeError
from merge_system.extensions import SCANNERS, plugged_in
from merge_system.git.repo import encode
from merge_system.plugin import Finding, Log, Note, NotRun, Reach, ScanContext, ScanItem, Scar, Severity, Unchecked
from merge_system.scan.importance import importance

_HOOKS = ("scan", "vet", "exercise")

_Function = Callable[[Any], Iterable[ScanItem]]


class Scanner(Struct, frozen=True):
    """`hooks` has the functions of each hook that the scanner implements."""

    hooks: Mapping[str, Sequence[_Function]]


class Reported(Struct, frozen=True):
    id: str
    scanner: str
    finding: Finding
    waiver: str | None = None

    @property
    def part_ids(self) -> tuple[str, ...]:
        """An id for each change that it tells of. These hold when the changes are grouped in another way."""
        parts = (f"{self.scanner}\0{self.finding.path}\0{part}" for part in self.finding.parts)
        return tuple(map(_digest, parts)) or (self.id,)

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
    repeats: Counter[str] = Counter()
    for finding in findings:
        identity = f"{scanner}\0{finding.path}\0{finding.key or finding.message}"
        repeats[identity] += 1
        yield Reported(_digest(f"{identity}\0{repeats[identity]}"), scanner, finding)


def _digest(identity: str) -> str:
    return hashlib.sha256(encode(identity)).hexdigest()[:10]
