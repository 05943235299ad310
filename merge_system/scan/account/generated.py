"""Lock and generated files. A tool makes them anew, so what they lack is only a reason to run it."""

from collections.abc import Iterator

from merge_system.plan.sides import SIDE_NAMES, SIDES
from merge_system.plugin import Finding, ResultFile
from merge_system.scan.account.live_text import LiveVersions
from merge_system.syntax.languages import language_of
from merge_system.syntax.stamps import with_agreed_stamps
from merge_system.text.display import count


def is_machine_made(file: ResultFile) -> bool:
    return file.nature in ("lock", "generated")


def check_generated(file: ResultFile, versions: LiveVersions) -> Iterator[Finding]:
    """By lines alone, since such files are long and their lines much alike."""
    base, result = (_lines(version.content) for version in (versions.base, versions.result))
    inputs = versions.base.content, versions.of("fork").content, versions.of("upstream").content
    if language := language_of(file.path):
        # The lower of two schema versions is not missed.
        inputs = with_agreed_stamps(language, inputs)
    for side, content in zip(SIDES, inputs[1:], strict=True):
        if lacked := _lines(content) - base - result:
            message = f"this {file.nature} file lacks {count(len(lacked), 'line')} by {SIDE_NAMES[side]}; make it again"
            yield Finding(file.path, message, "warning", key=f"{side} generated", loss=side)


def _lines(content: bytes) -> set[bytes]:
    return set(content.translate(None, b" \t\r,").split(b"\n")) - {b""}
