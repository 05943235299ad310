"""Credentials that the merge brings into the fork. Only their kind and place are ever named."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial

from merge_system.plugin import FileChange, Finding, ScanContext, Unchecked
from merge_system.scan.account.memo import once
from merge_system.text.patterns import matcher
from merge_system.text.secrets import find_secrets

from .changes import PathChange, find_changes, once_per_change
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
    def in_other_files() -> set[str]:
        """Code moves between the files of a merge, and a test's sample key moves with it."""
        if strict:
            in_fork = once_per_change(context, "old secrets", lambda _change, old, _new: _secrets_of(old), changes)
            return set().union(*(secrets for _, secrets in in_fork))
        in_sides = once(context, "known secrets", partial(_secrets_in, context, context.changes.values()))
        others = [file.change for file in context.reworked if file.change != context.changes.get(file.change.path)]
        return in_sides | _secrets_in(context, others)

    rule = _NEW if strict else _PASTED
    covered = [change for change in changes if change.new and not ignored(change.path)]
    for change, secrets in once_per_change(context, "secrets", _new_secrets, covered):
        if secrets is None:
            yield unreadable(change.path, "secrets", blocks=strict)
            continue
        for secret, kind, line in secrets:
            if secret not in in_other_files():
                effect = f"the merge brings what looks like a secret ({kind})"
                yield rule.broken(change.path, effect, secret, line)


def _new_secrets(_change: PathChange, old: bytes | None, new: bytes | None) -> list[tuple[str, str, int]] | None:
    """The digest of each secret that `old` lacks, with its kind and its first line. None if `new` is unreadable."""
    if new is None:
        return None
    found = list(find_secrets(new))
    seen = _secrets_of(old) if found else set()
    secrets = []
    for kind, match in found:
        secret = _digest_of(match)
        if secret not in seen:
            seen.add(secret)
            secrets.append((secret, kind, new.count(b"\n", 0, match.start()) + 1))
    return secrets


def _reworked(context: ScanContext) -> Iterator[PathChange]:
    for file in {file.path: file for file in context.reworked}.values():
        if file.result not in (file.change.fork, file.change.upstream):
            yield PathChange(file.path, file.path, file.change.fork, file.result)


def _secrets_in(context: ScanContext, files: Iterable[FileChange]) -> set[str]:
    """In both sides' versions."""
    entries = (entry for file in files for entry in (file.fork, file.upstream) if entry)
    secrets = set()
    for _, content in context.blobs.stream(entries):
        secrets |= _secrets_of(content)
    return secrets


def _secrets_of(content: bytes | None) -> set[str]:
    return {_digest_of(match) for _, match in find_secrets(content)} if content else set()


def _digest_of(match: re.Match[bytes]) -> str:
    """Only this is kept of a secret. A key that was indented or quoted in another way is the same key."""
    return digest([re.sub(rb"\\[rn]|[\s\"',+]", b"", match[0])])
