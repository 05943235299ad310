"""Telling which vetoes are the fault of a rule's result or of a recommendation.

A finding names the files that it depends on, in `path` and `related`, so no scan for each decision is needed.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from merge_system.decide.decisions import Plan
from merge_system.git.objects import Edits
from merge_system.git.repo import encode
from merge_system.plugin import Finding
from merge_system.scan.runner import Reported
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import word_set


def blame(plan: Plan, decided: Mapping[str, Edits], vetoes: Iterable[Reported]) -> dict[str, Reported]:
    """For each decision that brings one of `vetoes`, the first that it brings.

    `decided` has what each decision writes, by the path of the file that it is about.
    """
    deciders = defaultdict(list)
    for path, edits in decided.items():
        for name in {*plan.files[path].change.names, *edits}:
            deciders[name].append(path)
    blamed: dict[str, Reported] = {}
    for veto in vetoes:
        for name in (veto.finding.path, *veto.finding.related):
            for path in deciders.get(name, ()):
                if path not in blamed and not is_unrelated(plan, path, decided[path], veto.finding):
                    blamed[path] = veto
    return blamed


def describe(veto: Reported, path: str) -> str:
    """The veto, for the question about `path`."""
    if veto.finding.path in (path, ""):
        return veto.finding.message
    return f"in {veto.finding.path}, {veto.finding.message}"


def is_unrelated(plan: Plan, path: str, edits: Edits, finding: Finding) -> bool:
    """Whether the fault lies in what git merged cleanly, so that settling the conflicts otherwise would not help."""
    file, entry = plan.files[path], edits.get(path)
    if entry is None or edits.keys() != {path}:
        return False
    is_in_file = finding.path in file.change.names
    by_git = file.resolution.by_git
    if by_git is None or not by_git.regions:
        # A file that is only to be confirmed answers for its own faults, but not for those of its users.
        return not is_in_file and not file.change.conflicted and entry == file.change.merged

    lines = plan.survey.blobs.content(entry).split(b"\n")
    clean = Counter(by_git.render(lambda _region: b"").split(b"\n"))
    written = Counter(lines)
    disputed = {*(written - clean), *(clean - written)}
    for region in by_git.regions:
        disputed.update(b"".join((region.base, region.fork, region.upstream)).splitlines())
    if is_in_file and (finding.line is None or not disputed.isdisjoint(lines[finding.line - 1 : finding.line])):
        return False
    quoted = word_set(encode(" ".join(finding.quoted))) - KEYWORDS
    return bool(quoted) and quoted.isdisjoint(word_set(b"\n".join(disputed)))
