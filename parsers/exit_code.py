"""Any command: only its status counts."""

from merge_system.plugin import Output, Reading


def parse(output: Output) -> Reading:
    # A failure with no problem to show never passes, so an old failure cannot hide a new one.
    return Reading()
