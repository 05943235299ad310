"""Lock and generated files. A tool makes them anew, so what they lack is only a reason to run it."""

from collections.abc import Iterator

from merge_system.plan.sides import SIDE_NAMES, SIDES
from merge_system.plugin import Finding, ResultFile
from merge_system.scan.account.live_text import LiveVersions
from merge_system.text.display import count


def is_machine_made(file: ResultFile) -> bool:
    return file.nature in ("lock", "generated")


def check_generated(file: ResultFile, versions: LiveVersions) -> Iterator[Finding]:
    """By lines alone, since such files are long and their lines much alike."""
    base, result = (_lines(version.content) for version in (versions.base, versions.result))
    for side in SIDES:
        if lacked := _lines(versions.of(side).content) - base - result:
            message = f"this {file.nature} file lacks {count(len(lacked), 'line')} by {SIDE_NAMES[side]}; make it again"
            yield Finding(file.path, message, "warning", key=f"{side} generated", loss=side)


def _lines(content: bytes) -> set[bytes]:
    return set(content.translate(None, b" \t\r,").split(b"\n")) - {b""}
