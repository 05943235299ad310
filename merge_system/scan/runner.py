"""Running each scanner on its own, so that none can hide another's result."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import TypeVar, get_args

from msgspec import Struct

from merge_system.git.partial import NotFetched
from merge_system.git.repo import decode, encode
from merge_system.git.trailers import Answer, Source, Waiver
from merge_system.plugin import Finding, Log, Note, NotRun, Reach, ScanContext, ScanItem, Scar, Severity, Unchecked
from merge_system.scan.folding import folded
from merge_system.scan.importance import importance
from merge_system.scan.scanners import built_in_scanners, call_hook, load_scanners, scanners_with
from merge_system.text.secrets import mask_secrets

ID_LENGTH = 10
_PART_ID_LENGTH = 12

_Item = TypeVar("_Item")


class Reported(Struct, frozen=True):
    """A finding with its id.

    `part_ids` has an id for each change that it is about. These stay the same when the changes are grouped anew.
    `waiver` is the reason for which it is waived, and `answer` the one that was given for the file of a choice.
    """

    id: str
    scanner: str
    finding: Finding
    part_ids: tuple[str, ...]
    waiver: str | None = None
    answer: Answer | None = None
    other_places: tuple[tuple[str, int | None], ...] = ()
    """The paths and lines of the findings that were folded into this one."""

    @property
    def commit(self) -> str:
        """The short id of the commit that is its cause, if one is."""
        return self.finding.commit

    @property
    def goes_with_cause(self) -> bool:
        """Whether waiving its cause waives it. A scar takes a decision of its own."""
        return self.scanner != "scar_list"

    @property
    def brief(self) -> str:
        """Its message, for where the cause is shown beside it."""
        return self.finding.brief or self.finding.message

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


def by_cause(findings: Iterable[Reported]) -> list[list[Reported]]:
    """Each group stands where its first finding stood. A finding without a cause is a group of its own."""
    groups: dict[str, list[Reported]] = {}
    for reported in folded(findings):
        groups.setdefault(reported.finding.cause or reported.id, []).append(reported)
    return list(groups.values())


def in_reading_order(findings: Iterable[Reported]) -> list[Reported]:
    return [reported for group in by_cause(findings) for reported in group]


def run_scanners(context: ScanContext, only: Collection[str] = ()) -> Scan:
    hooks = ["scan"]
    if any(file.made_by == "model" for file in context.reworked):
        hooks.append("vet")
    return joined([run_hook(hook, context, lambda _name: context, only) for hook in hooks])


def findings_of_built_ins(context: ScanContext, scanner: str) -> list[Finding]:
    """What the built-in scanners other than `scanner` find in a result. It calls this to learn what they ask for."""
    findings = []
    for name, error in scanners_with("scan", built_in_scanners()).items():
        if name != scanner and not error:
            findings += [item for item in _call(name, "scan", context) if isinstance(item, Finding)]
    return findings


def run_hook(hook: str, context: ScanContext, argument: Callable[[str], object], only: Collection[str] = ()) -> Scan:
    """Each scanner that has `hook` is given the `argument` for its name."""
    findings: list[Reported] = []
    unchecked = []
    notes = {}
    reach: list[Reach] = []
    logs: list[Log] = []
    for name, error in scanners_with(hook, only).items():
        items: list[ScanItem]
        if error:
            items = [Unchecked("", f"the {name} scanner failed to load: {error!r}", blocks=True)]
        else:
            items = _call(name, hook, argument(name))
        logs += _of_type(Log, items)
        reach += _of_type(Reach, items)
        notes[name] = "; ".join(note.text for note in _of_type(Note, items))
        found = _of_type(Finding, items)
        for gap in _of_type(Unchecked, items):
            unchecked.append((name, gap))
            if gap.blocks:
                found.append(_as_veto(context, gap))
        findings += identify(name, found)
    faults = tuple(item for item in findings if item.finding.severity != "choice")
    choices = tuple(item for item in findings if item.finding.severity == "choice")
    return Scan(faults, tuple(unchecked), notes, tuple(reach), tuple(logs), choices=choices)


def _of_type(kind: type[_Item], items: Iterable[ScanItem]) -> list[_Item]:
    return [item for item in items if isinstance(item, kind)]


def find_scars(context: ScanContext, traced: Collection[str]) -> tuple[list[Scar], list[str]]:
    """The scars that the scanners know of, and a line for each scanner that could not say."""
    found: list[Scar] = []
    errors: dict[str, BaseException | None] = dict(load_scanners())
    for name in scanners_with("scars"):
        try:
            for scars in call_hook(name, "scars", context=context, traced=traced):
                found += scars
        except NotFetched:
            raise
        except (Exception, SystemExit) as error:
            errors[name] = error
    return found, [f"the {name} scanner could not list scars: {error!r}" for name, error in errors.items() if error]


def joined(scans: Sequence[Scan]) -> Scan:
    """One scan of all, the most important finding first. Of two versions of a finding or a note, the first is kept."""
    findings: dict[str, Reported] = {}
    notes: dict[str, str] = {}
    unchecked: list[tuple[str, Unchecked]] = []
    reach: list[Reach] = []
    logs: list[Log] = []
    covered: dict[str, Reported] = {}
    choices: dict[str, Reported] = {}
    for scan in scans:
        for reported in scan.findings:
            findings.setdefault(reported.id, reported)
        for name, note in scan.notes.items():
            notes[name] = notes.get(name) or note
        unchecked += scan.unchecked
        reach += scan.reach
        logs += scan.logs
        covered |= {reported.id: reported for reported in scan.covered}
        choices |= {reported.id: reported for reported in scan.choices}
    return Scan(
        findings=tuple(sorted(findings.values(), key=lambda reported: -importance(reported.finding))),
        unchecked=tuple(dict.fromkeys(unchecked)),
        notes=notes,
        reach=tuple(dict.fromkeys(reach)),
        logs=tuple(dict.fromkeys(logs)),
        covered=tuple(covered.values()),
        choices=tuple(choices.values()),
    )


def _as_veto(context: ScanContext, gap: Unchecked) -> Finding:
    # The key names the content, so that a waiver for an unread file holds for that content only.
    key = f"unchecked {context.result.get(gap.path)}"
    return Finding(gap.path, f"could not be checked: {gap.reason}", key=key)


def _call(name: str, hook: str, context: object) -> list[ScanItem]:
    """What one scanner gives. If it crashes, what it gave until then is kept."""
    items = []
    try:
        for item in chain.from_iterable(call_hook(name, hook, context=context)):
            if not isinstance(item, ScanItem):
                raise TypeError(f"it gave {item!r}, not a Finding, Unchecked, Note or Reach")
            if isinstance(item, Finding) and item.severity not in get_args(Severity):
                raise ValueError(f"it gave the severity {item.severity!r}")
            items.append(item)
    except NotFetched:
        # No fault of the scanner's. As a gap it would be stored with the scan, and outlast the remote's absence.
        raise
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
