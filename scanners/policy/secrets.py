"""Credentials that the merge brings into the fork. Only their kind and place are ever named."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from merge_system.plugin import Entry, Finding, ScanContext, Unchecked
from merge_system.text.patterns import matcher
from merge_system.text.secrets import find_secrets

from .changes import PathChange, find_changes, with_contents
from .findings import Rule, digest, unreadable

_PASTED = Rule("secrets", "neither the fork nor upstream has this secret; take it out, and revoke it if it is real")
_NEW = Rule("secrets", "the policy denies secrets that are new to the fork")


def check_secrets(context: ScanContext) -> Iterator[Finding | Unchecked]:
    policy = context.config.policy
    if policy.secrets == "off":
        return
    strict = policy.secrets == "all"
    # git's own merge holds nothing but the parents' lines, so by default a clean merge reads no file.
    changes = find_changes(context) if strict else list(_reworked(context))
    ignored = matcher(policy.secrets_ignore)

    @cache
    def in_other_files() -> set[bytes]:
        """Code moves between the files of a merge, and a test's sample key moves with it."""
        if strict:
            return _secrets_in(context, (change.old for change in changes))
        files = [*context.changes.values(), *(file.change for file in context.reworked)]
        return _secrets_in(context, (entry for file in files for entry in (file.fork, file.upstream)))

    rule = _NEW if strict else _PASTED
    covered = [change for change in changes if change.new and not ignored(change.path)]
    for change, old, new in with_contents(context, covered):
        if new is None:
            yield unreadable(change.path, "secrets", blocks=strict)
            continue
        for secret, kind, line in _new_secrets(old, new):
            if secret not in in_other_files():
                effect = f"the merge brings what looks like a secret ({kind})"
                yield rule.broken(change.path, effect, digest([secret]), line)


def _new_secrets(old: bytes | None, new: bytes) -> Iterator[tuple[bytes, str, int]]:
    """Each secret that `old` lacks, with its kind and its first line."""
    found = list(find_secrets(new))
    if not found:
        return
    seen = _secrets_of(old)
    for kind, match in found:
        secret = _bare(match)
        if secret not in seen:
            seen.add(secret)
            yield secret, kind, new.count(b"\n", 0, match.start()) + 1


def _reworked(context: ScanContext) -> Iterator[PathChange]:
    for file in {file.path: file for file in context.reworked}.values():
        if file.result not in (file.change.fork, file.change.upstream):
            yield PathChange(file.path, file.path, file.change.fork, file.result)


def _secrets_in(context: ScanContext, entries: Iterable[Entry | None]) -> set[bytes]:
    secrets = set()
    for _, content in context.blobs.stream(filter(None, entries)):
        secrets |= _secrets_of(content)
    return secrets


def _secrets_of(content: bytes | None) -> set[bytes]:
    return {_bare(match) for _, match in find_secrets(content)} if content else set()


def _bare(match: re.Match[bytes]) -> bytes:
    """A key that was indented or quoted in another way is the same key."""
    return re.sub(rb"\\[rn]|[\s\"',+]", b"", match[0])
