"""Loading the scanners and running each on its own, so that none can hide another's result."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from importlib.metadata import entry_points

import pluggy
from msgspec import Struct

from merge_system import plugin
from merge_system.errors import MergeError
from merge_system.git.repo import encode
from merge_system.plugin import Finding, Note, Reach, ScanContext, ScanItem, Unchecked

GROUP = "merge_system.scanners"

Scanner = Callable[[ScanContext], Iterable[ScanItem]]


class Reported(Struct, frozen=True):
    id: str
    scanner: str
    finding: Finding
    waiver: str | None = None

    @property
    def blocks(self) -> bool:
        return self.finding.severity == "veto" and self.waiver is None


class Scan(Struct, frozen=True):
    """`notes` has a key for every scanner that ran."""

    findings: tuple[Reported, ...] = ()
    unchecked: tuple[tuple[str, Unchecked], ...] = ()
    notes: Mapping[str, str] = {}
    reach: tuple[Reach, ...] = ()

    @property
    def vetoes(self) -> list[Reported]:
        return [reported for reported in self.findings if reported.blocks]


@cache
def load_scanners() -> Mapping[str, Scanner | Exception]:
    manager = pluggy.PluginManager("merge_system")
    manager.add_hookspecs(plugin)
    scanners: dict[str, Scanner | Exception] = {}
    for point in sorted(entry_points(group=GROUP), key=lambda point: point.name):
        try:
            scanners[point.name] = _register(manager, point.name, point.load())
        except Exception as error:
            scanners[point.name] = error
    if not scanners:
        raise MergeError("no scanner is installed, so nothing could be checked. Install merge with pip.")
    return scanners


def _register(manager: pluggy.PluginManager, name: str, module: object) -> Scanner:
    manager.register(module, name)
    hooks = [hook for hook in manager.hook.scan.get_hookimpls() if hook.plugin_name == name]
    if not hooks:
        raise LookupError("it has no `scan` function marked with @hookimpl")
    function: Scanner = hooks[0].function  # type: ignore[assignment]
    return function


def run_scanners(context: ScanContext, only: Collection[str] = ()) -> Scan:
    findings: list[Reported] = []
    unchecked = []
    notes = {}
    reach: list[Reach] = []
    for name, scanner in load_scanners().items():
        if only and name not in only:
            continue
        items = _collect(name, scanner, context)
        notes[name] = "; ".join(item.text for item in items if isinstance(item, Note))
        unchecked += [(name, item) for item in items if isinstance(item, Unchecked)]
        reach += (item for item in items if isinstance(item, Reach))
        blocking = [
            Finding(item.path, f"could not be checked: {item.reason}", key=_content_key(context, item))
            for item in items
            if isinstance(item, Unchecked) and item.blocks
        ]
        findings += _identify(name, [*(item for item in items if isinstance(item, Finding)), *blocking])
    return Scan(tuple(findings), tuple(unchecked), notes, tuple(reach))


def _content_key(context: ScanContext, item: Unchecked) -> str:
    """A waiver for an unread file holds for that content only."""
    return f"unchecked {context.result.get(item.path)}"


def _collect(name: str, scanner: Scanner | Exception, context: ScanContext) -> list[ScanItem]:
    if isinstance(scanner, Exception):
        return [Unchecked("", f"the {name} scanner failed to load: {scanner!r}", blocks=True)]
    items = []
    try:
        for item in scanner(context) or ():
            if not isinstance(item, ScanItem):
                raise TypeError(f"it gave {item!r}, not a Finding, Unchecked, Note or Reach")
            if isinstance(item, Finding) and item.severity not in ("veto", "warning"):
                raise ValueError(f"it gave the severity {item.severity!r}")
            items.append(item)
    except (Exception, SystemExit) as error:
        items.append(Unchecked("", f"the {name} scanner crashed: {error!r}", blocks=True))
    return items


def _identify(scanner: str, findings: list[Finding]) -> Iterable[Reported]:
    repeats: Counter[str] = Counter()
    for finding in findings:
        identity = f"{scanner}\0{finding.path}\0{finding.key or finding.message}"
        repeats[identity] += 1
        digest = hashlib.sha256(encode(f"{identity}\0{repeats[identity]}")).hexdigest()
        yield Reported(digest[:10], scanner, finding)
