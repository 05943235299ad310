"""What lock files and generated files share: when a command is due, and how its outcome is recorded."""

from typing import IO, NamedTuple

from msgspec.structs import replace

from merge_system.config.settings import LockFile
from merge_system.decide.decisions import Decisions, Plan, has_markers
from merge_system.git.repo import decode
from merge_system.git.trailers import fingerprint

REGENERATED = "regenerated"
_RAISED = "; it raised "


class Failed(Exception):
    """The command gave no file, for the reason given."""


class RunRecord(NamedTuple):
    """How a file was made. It is stored as the reason of the answer, so its text is a format.

    `stamp` names the command and a digest of its inputs. `raised` names the pins that got a newer version.
    """

    stamp: str
    raised: str

    @classmethod
    def read(cls, reason: str) -> "RunRecord":
        stamp, _, raised = reason.partition(_RAISED)
        return cls(stamp, raised)

    @property
    def text(self) -> str:
        return self.stamp + _RAISED + self.raised if self.raised else self.stamp


def is_due(decisions: Decisions, path: str, stamp: str) -> bool:
    """Whether the command must run, for the first time or again."""
    earlier = decisions.answers.get(path)
    if earlier is None:
        # A result with faults is stored as an edit, beside a problem that has the stamp.
        was_tried = path in decisions.edits and stamp in decisions.problems.get(path, "")
        return not was_tried
    if earlier.result != fingerprint(decisions.edits.get(path)):
        # A person has edited the file since, as a tool does along with the manifest.
        return False
    if earlier.choice == REGENERATED:
        return RunRecord.read(earlier.reason).stamp != stamp
    # --accept-recommended may have taken a merge of the lines, which must not stand.
    return earlier.is_recommended


def withdrawn(plan: Plan, decisions: Decisions, path: str) -> Decisions:
    """A file made for other inputs must not stand if the command now fails. One that a person has begun stays."""
    is_begun = has_markers(plan, path, decisions.edits.get(path))
    return replace(
        decisions,
        answers={name: answer for name, answer in decisions.answers.items() if name != path},
        edits={name: entry for name, entry in decisions.edits.items() if name != path or is_begun},
        problems={name: text for name, text in decisions.problems.items() if name != path},
    )


def failure(status: int | None, rule: LockFile, log: IO[bytes]) -> str:
    """What went wrong, with the end of the command's output."""
    said = f"failed with status {status}"
    if status is None:
        said = f"took more than {rule.timeout} s"
    elif status == 0:
        said = "left no lock file"
    log.seek(0)
    return f"{said}.\n{decode(log.read()[-1500:])}"
