"""`merge file`: one file, merged from its three versions alone, as a git merge driver is asked to."""

from merge_system.git.merge import merge_file
from merge_system.git.objects import MAX_BLOB_BYTES, Blobs
from merge_system.text.draft import Draft, enclose_changes
from merge_system.text.repeats import may_repeat

# The others need history, a tree or a config.
_SCANNERS = ("three_way_diff", "reverse_impact")
# The files whose language records have `translations`, or labels that must be declared. Those are slow to import.
_CATALOGS = (".po", ".pot", ".xlf", ".xliff")
_WITH_ANCHORS = (".yaml", ".yml")


def merge_single_file(path: str, base: bytes, fork: bytes, upstream: bytes) -> Draft:
    by_git = merge_file(base, fork, upstream)
    if max(map(len, (base, fork, upstream))) > MAX_BLOB_BYTES:
        return by_git
    # Most files merge cleanly with no name in common, and then nothing more needs to be imported.
    if not by_git.regions and not may_repeat(base, fork, upstream) and not _may_lose_meaning(path, base):
        return by_git
    return _resolved(path, (base, fork, upstream), by_git)


def _may_lose_meaning(path: str, base: bytes) -> bool:
    """Whether one side can have changed what the other's translation or alias stands for."""
    name = path.lower()
    return name.endswith(_CATALOGS) or (name.endswith(_WITH_ANCHORS) and b"&" in base)


def _resolved(path: str, inputs: tuple[bytes, bytes, bytes], by_git: Draft) -> Draft:
    """What the resolvers make of the file, unless a scanner vetoes it."""
    from merge_system.config.settings import Config
    from merge_system.plan.file_kinds import Classifier
    from merge_system.plan.sides import SIDES, SideHistory
    from merge_system.plan.survey import FileChange
    from merge_system.plugin import ResultFile, ScanContext
    from merge_system.resolve.contents import ContentMerge
    from merge_system.scan.runner import run_scanners

    blobs = Blobs(None)
    base, fork, upstream = (blobs.add(text) for text in inputs)
    change = FileChange(path, path, path, path, base, fork, upstream, None, stages=(base, fork, upstream))
    nature = Classifier(Config(), {}).natures([change], blobs)[path]
    if nature == "binary":
        return by_git
    draft = ContentMerge(path, inputs, nature).resolve(by_git).draft
    if draft is None:
        return by_git
    if draft.regions or draft == by_git:
        return draft
    result = blobs.add(draft.render())
    reworked = [ResultFile(change, path, result, nature, "rule")]
    history = {side: SideHistory() for side in SIDES}
    context = ScanContext(
        Config(),
        {path: base},
        {path: fork},
        {path: upstream},
        {path: result},
        {path: change},
        reworked,
        frozenset(),
        {path: nature},
        blobs,
        history,
    )
    if not run_scanners(context, _SCANNERS).vetoes:
        return draft
    return by_git if by_git.regions else enclose_changes(*inputs)
