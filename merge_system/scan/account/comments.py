"""Comments that a side wrote and the result lacks. Only one that a tool obeys can block."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from merge_system.analysis.verdicts import due
from merge_system.plan.sides import SIDE_NAMES, SIDES
from merge_system.plugin import Finding, ResultFile, ScanContext
from merge_system.scan.account.live_text import LiveVersions
from merge_system.syntax.comments import PRAGMA, SUPPRESSION
from merge_system.text.diff import word_set
from merge_system.text.secrets import excerpt


def check_comments(
    context: ScanContext, file: ResultFile, versions: LiveVersions, *, has_losses: bool
) -> Iterator[Finding]:
    base, fork, upstream, result = (
        version.comments for version in (versions.base, versions.fork, versions.upstream, versions.result)
    )
    markers = [marker.encode() for marker in context.config.scars.markers]
    for side, own, theirs in zip(SIDES, (fork, upstream), (upstream, fork), strict=True):
        for comment in sorted(set(own).difference(base, result)):
            directive = _directive(comment, markers)
            if directive is None or not _has_its_code(versions.of(side).content, comment, versions):
                continue
            old, ours, others, left = (b"\n".join(found).count(directive) for found in (base, own, theirs, result))
            if left < due(old, ours, others)[0]:
                message = f"{SIDE_NAMES[side]}'s directive {excerpt(comment, width=60)} is lost"
                lost_directive = Finding(
                    file.path, message, key=f"{side} {comment!r}", loss=side, text=(comment.strip(),)
                )
                # A marker makes a scar, which no agent's reason gives up.
                yield lost_directive if directive in markers else replace(lost_directive, claim="choice")
                has_losses = True
        if not has_losses and (lost := _lost_comments(base, own, result)):
            message = f"{SIDE_NAMES[side]}'s comment {excerpt(lost[0], width=60)} is lost"
            yield Finding(file.path, message, "warning", key=f"{side} comment", loss=side)


def _directive(comment: bytes, markers: Sequence[bytes]) -> bytes | None:
    """The words that make a comment more than text."""
    if marker := next((marker for marker in markers if marker in comment), None):
        return marker
    if len(comment) > 300:
        return None
    if found := SUPPRESSION.search(comment):
        return found[1]
    return found[0] if (found := PRAGMA.search(comment)) else None


def _has_its_code(own: bytes, comment: bytes, versions: LiveVersions) -> bool:
    """A directive goes rightly with the line that it was about."""
    above, _, below = own.partition(comment)
    subject = above.rpartition(b"\n")[2].strip() or below.lstrip().partition(b"\n")[0].strip()
    return subject in versions.result.content


def _lost_comments(base: Sequence[bytes], own: Sequence[bytes], result: Sequence[bytes]) -> list[bytes]:
    """Comments that the side wrote, and of whose words the result's comments lack a good part."""
    known = {*base, *result}
    added = [comment for comment in own if comment not in known]
    kept = word_set(b" ".join(result)) if added else set()
    return [comment for comment in added if len(word_set(comment) - kept) * 4 > len(word_set(comment))]
