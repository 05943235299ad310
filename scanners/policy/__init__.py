"""What the config allows a merge to do, whoever made it. The result is compared with the fork alone."""

from collections.abc import Iterator

from merge_system.plugin import Note, ScanContext, ScanItem, Unchecked, hookimpl

from .extra_edits import check_extra_edits
from .rules import check_rules, configured_rules


@hookimpl
def scan(context: ScanContext) -> Iterator[ScanItem]:
    policy = context.config.policy
    names = configured_rules(context)
    if policy.extra_edits != "allow":
        names.append("extra_edits")
    yield from check_rules(context)
    yield from check_extra_edits(context)
    if names or policy.secrets == "all":
        yield from (Unchecked(path, "waits for an answer") for path in sorted(context.undecided))
    secrets = {"pasted": ["pasted secrets"], "all": ["secrets"], "off": []}[policy.secrets]
    if names:
        yield Note(f"checked {', '.join(names + secrets)}")
    elif secrets:
        yield Note(f"checked {secrets[0]} only; no other rule is set")
    else:
        yield Unchecked("", "no rule is set, and the check for secrets is off")
