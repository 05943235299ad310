"""`merge file`: one file, merged from its three versions alone, as a git merge driver is asked to."""

from merge_system.git.merge import merge_file
from merge_system.git.objects import MAX_BLOB_BYTES, Blobs
from merge_system.text.draft import Draft, enclose_changes
from merge_system.text.repeats import may_repeat

# The others need history, a tree or a config.
_SCANNERS = ("three_way_diff", "reverse_impact")


def merge_single_file(path: str, base: bytes, fork: bytes, upstream: bytes) -> Draft:
    by_git = merge_file(base, fork, upstream)
    if max(map(len, (base, fork, upstream))) > MAX_BLOB_BYTES:
        return by_git
    # Most files merge cleanly with no name in common, and then nothing more needs to be imported.
    doubtful = by_git.regions or may_repeat(base, fork, upstream)
    return _resolved(path, (base, fork, upstream), by_git) if doubtful else by_git


def _resolved(path: str, inputs: tuple[bytes, bytes, bytes], by_git: Draft) -> Draft:
    from merge_system.config.settings import Config
    from merge_system.plan.file_kinds import Classifier
    from merge_system.plan.sides import SIDES, SideHistory
    from merge_system.plan.survey import FileChange
    from merge_system.plugin import ResultFile, ScanContext
    from merge_system.resolve.contents import ContentMerge
    from merge_system.scan.runner import run_scanners

    blobs = Blobs(None)
    base, fork, upstream = entries = [blobs.add(text) for text in inputs]
    change = FileChange(path, path, path, path, base, fork, upstream, None, stages=(base, fork, upstream))
    nature = Classifier(Config(), {}).natures([change], blobs)[path]
    draft = ContentMerge(path, inputs, nature).resolve(by_git).draft if nature != "binary" else None
    if draft is None or draft.regions or draft == by_git:
        return draft or by_git
    result = blobs.add(draft.render())
    trees = [{path: entry} for entry in (*entries, result)]
    reworked = [ResultFile(change, path, result, nature, "rule")]
    history = {side: SideHistory() for side in SIDES}
    context = ScanContext(
        Config(),
        trees[0],
        trees[1],
        trees[2],
        trees[3],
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
