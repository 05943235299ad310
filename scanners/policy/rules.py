"""The checks that judge the result's difference from the fork."""

from collections.abc import Iterator, Sequence

from merge_system.plugin import Finding, ScanContext, Unchecked

from .changes import PathChange, find_changes
from .content import check_content
from .limits import check_limits
from .paths import check_allowed, check_denied, check_immutable, check_kinds
from .secrets import check_secrets


def _check_public_api(context: ScanContext, changes: Sequence[PathChange]) -> Iterator[Finding | Unchecked]:
    from .public_api import check_public_api  # slow to import, and seldom configured

    return check_public_api(context, changes)


RULES = {
    "deny_paths": check_denied,
    "allow_paths": check_allowed,
    "immutable_paths": check_immutable,
    "deny_changes": check_kinds,
    "limits": check_limits,
    "deny_content": check_content,
    "public_api": _check_public_api,
}


def configured_rules(context: ScanContext) -> list[str]:
    policy = context.config.policy
    unset = type(policy)()
    return [name for name in RULES if getattr(policy, name) != getattr(unset, name)]


def check_rules(context: ScanContext) -> Iterator[Finding | Unchecked]:
    yield from check_secrets(context)
    if names := configured_rules(context):
        changes = find_changes(context)
        for name in names:
            yield from RULES[name](context, changes)
