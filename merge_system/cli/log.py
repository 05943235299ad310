"""`merge log`."""

import click

from merge_system.cli import completers
from merge_system.cli.invocation import Invocation, command
from merge_system.cli.printing import EMPTY_LEDGER, print_fields, print_json, print_remarks, print_text
from merge_system.errors import MergeError

_SHOWN = 20


@command("log")
@click.argument("run", metavar="[RUN | COMMIT]", required=False, shell_complete=completers.refs)
@click.option("--prov", is_flag=True, help="Print W3C PROV-JSON.")
def log(invocation: Invocation, run: str | None, prov: bool) -> int:
    """List the runs in the ledger, or every operation of one."""
    import json

    from merge_system.history.ledger.prov import to_prov
    from merge_system.history.ledger.store import read_ledger
    from merge_system.report.log import render_run, render_runs, run_fields

    runs, skipped = read_ledger(invocation.repo)
    if run:
        commit = invocation.repo.find_commit(run)
        runs = [own for own in runs if own.run.id.startswith(run.lower()) or own.commit == commit]
        if not runs:
            raise MergeError(
                f"the ledger has no run '{run}'. `merge log` lists them; `merge ledger fetch` gets others'."
            )
    print_remarks(skipped)
    if prov:
        print_json(json.dumps(to_prov(runs)))
    elif invocation.as_json:
        print_fields({"runs": [run_fields(own, detailed=bool(run)) for own in runs], "skipped": skipped})
    elif run:
        print_text("\n".join(line for own in runs for line in render_run(own, everything=invocation.everything)))
    else:
        shown = runs if invocation.everything else runs[:_SHOWN]
        lines = list(render_runs(shown))
        if len(shown) < len(runs):
            lines.append(f"… and {len(runs) - len(shown):,} more (--all lists them)")
        print_text("\n".join(lines) or invocation.runnable(EMPTY_LEDGER))
    return 0
