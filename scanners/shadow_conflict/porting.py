"""Making upstream's change to a file in the fork's copy of it."""

from merge_system.plugin import Repair
from merge_system.scan.account.copied_paths import paths_in
from merge_system.syntax.project_files import name_of
from merge_system.text.draft import merge_lines
from merge_system.text.line_edits import combined_edits


def port_change(path: str, original: str, old: bytes, copy: bytes, new: bytes) -> Repair | None:
    """None where the copy has gone its own way in the lines that upstream changed.

    A copy under another name may only have begun as one, so the change need not be meant for it.
    """
    draft = merge_lines(old, copy, new)
    ported = combined_edits(old, copy, new) if draft.regions else draft.render()
    if ported is None:
        return None
    is_certain = name_of(path) == name_of(original) and not draft.regions
    if paths_in(ported) - paths_in(copy):
        # The fork may keep a copy of the file that upstream now names, or may have to make one.
        is_certain = False
    return Repair(f"make upstream's change to {name_of(original)} here too", {path: ported}, is_certain)
