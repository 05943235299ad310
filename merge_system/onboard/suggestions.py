"""What detection finds, a person may edit, and the renderer writes."""

from msgspec import Struct

from merge_system.config.settings import Gate, LockFile, Model, Retention, StandingAnswer
from merge_system.config.upstream import Upstream


class SuggestedGate(Struct, frozen=True):
    """With a reason in `off`, it is written commented out. `caution` is the part that is no missing tool."""

    gate: Gate
    off: str = ""
    caution: str = ""


class SuggestedLock(Struct, frozen=True):
    rule: LockFile
    off: str = ""
    note: str = ""


class SuggestedAnswer(Struct, frozen=True):
    rule: StandingAnswer
    off: str = ""
    note: str = ""


class SensitivePath(Struct, frozen=True):
    pattern: str
    note: str = ""


class Suggestions(Struct, frozen=True):
    """`upstream` is a ref as a person would type it. `upstream_section` is kept from a config that is replaced."""

    upstream: str | None = None
    gates: tuple[SuggestedGate, ...] = ()
    lock_files: tuple[SuggestedLock, ...] = ()
    sensitive: tuple[SensitivePath, ...] = ()
    retention: tuple[Retention, ...] = ()
    model: Model | None = None
    regenerate: tuple[SuggestedLock, ...] = ()
    answers: tuple[SuggestedAnswer, ...] = ()
    upstream_section: Upstream | None = None
