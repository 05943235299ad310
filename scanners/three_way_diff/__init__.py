"""Every change that either side made is in the result, and no conflict marker is."""

from collections.abc import Iterator

from merge_system.plugin import (
    Finding,
    ResultFile,
    ScanContext,
    ScanItem,
    Unchecked,
    hookimpl,
    is_binary,
    new_marker_line,
)

from .entries import check_mode, check_presence, check_whole
from .text import TextCheck


@hookimpl
def scan(context: ScanContext) -> Iterator[ScanItem]:
    context.blobs.prefetch(entry for file in context.reworked for entry in (*file.change.versions, file.result))
    text = TextCheck(context)
    to_account: list[ResultFile] = []
    for file in context.reworked:
        yield from _check_file(context, file, text, to_account)
    text.add(to_account)
    yield from text.findings()


def _check_file(
    context: ScanContext, file: ResultFile, text: TextCheck, to_account: list[ResultFile]
) -> Iterator[ScanItem]:
    change = file.change
    yield from check_mode(file)
    entries = (*change.versions, file.result)
    contents = [context.blobs.read(entry) for entry in entries]
    readable = [content for content in contents if content is not None and not is_binary(content)]
    is_text = len(readable) == 4 and file.nature != "binary" and all(e.is_file for e in entries if e)
    if is_text and (line := new_marker_line(readable[3], readable[1:3])):
        yield Finding(file.path, "a conflict marker is left in the file", line=line, key="marker")
    elif file.result is None or (change.base and not (change.fork and change.upstream)):
        yield from check_presence(context, file, text.moved_away(file) if is_text else False)
    elif is_text:
        to_account.append(file)
    elif file.result.oid in (entry.oid for entry in change.versions if entry):
        yield from check_whole(file)
    elif change.fork or change.upstream:
        reason = "it is binary, too large or not a plain file, and matches neither side"
        yield Unchecked(file.path, reason, blocks=change.fork != change.base or change.upstream != change.base)
