"""`merge trust`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from merge_system.cli.invocation import Invocation, command
from merge_system.cli.printing import EMPTY_LEDGER, print_fields, print_remarks, print_text
from merge_system.text.display import one_line

if TYPE_CHECKING:
    from merge_system.history.ledger.trust import Standing

_SHOWN = 5


@command("trust")
def trust(invocation: Invocation) -> int:
    """Show each path's record, and suggest raising or lowering its trust level. It changes nothing."""
    from merge_system.config.settings import find_config
    from merge_system.history.ledger.store import read_ledger
    from merge_system.history.ledger.trust import standings

    repo = invocation.repo
    with invocation.session() as session:
        config = find_config(repo, session.config, repo.commit("HEAD") if repo.bare else None).parse()
    runs, skipped = read_ledger(repo)
    found = standings(runs, config.policy)
    print_remarks(skipped)
    if invocation.as_json:
        print_fields({"runs": len(runs), "paths": found, "skipped": skipped})
        return 0
    lines = [*_table(found), *(line for item in found for line in _advice(item, invocation.everything))]
    if not runs:
        lines.append(invocation.runnable(EMPTY_LEDGER))
    elif not any(item.suggested for item in found):
        lines.append("The ledger gives no reason to change a level.")
    print_text("\n".join(map(one_line, lines)).rstrip())
    return 0


def _table(found: Sequence[Standing]) -> Iterator[str]:
    if not found:
        return
    width = max(len(name) for name in ("Path", *(item.match for item in found)))
    yield f"{'Path':<{width}}  level  runs" + "".join(f"  {fate}" for fate in found[0].files)
    for item in found:
        counts = "".join(f"  {number:>{len(fate)},}" for fate, number in item.files.items())
        remark = f"→ {item.suggested}" if item.suggested else item.why
        yield f"{item.match:<{width}}  {item.level:<5}  {item.runs:>4}{counts}  {remark}".rstrip()
    yield ""


def _advice(item: Standing, everything: bool) -> Iterator[str]:
    if not item.suggested:
        return
    verb = "Raise" if item.suggested > item.level else "Lower"
    yield f"{verb} {item.match} from {item.level} to {item.suggested}: {item.why}."
    shown = item.evidence if everything else item.evidence[:_SHOWN]
    yield from (f"  {line}" for line in shown)
    if len(shown) < len(item.evidence):
        yield f"  … and {len(item.evidence) - len(shown):,} more (--all lists them)"
    # The last match wins, so a folder's new rule must not follow the rules for paths inside it.
    yield f"  Under policy.trust, {'in place of its rule' if item.is_configured else 'as the first rule'}:"
    yield f"    {item.line}"
    yield ""
