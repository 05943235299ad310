"""Making one side's uses follow a name, a module or a keyword that the other side renamed or moved."""

from merge_system.plugin import Repair, Side

from ..file_check import pair_of
from ..misfit import StaleUse
from ..trees import Trees
from .imports import follow_import
from .keywords import follow_keyword
from .names import follow_name
from .qualified import follow_to_module
from .successors import Successors
from .unbound import bind_again


def repair_stale_use(trees: Trees, side: Side, stale: StaleUse) -> Repair | None:
    """It repairs every use in the file that is stale for the same reason."""
    context = trees.context
    pair = pair_of(trees, side, stale.path)
    if pair is None:
        return None
    key = (Successors, side)
    if key not in context.shared:
        context.shared[key] = Successors(context, side, pair.before.index, pair.after.index)
    successors = context.shared[key]
    for item in pair.after.index.imports(pair.source):
        if item.first_line == stale.line and stale.name in (item.module, item.name):
            return follow_import(pair, successors, item)
    for repair in (follow_to_module, follow_name, follow_keyword, bind_again):
        if found := repair(pair, successors, stale):
            return found
    return None
