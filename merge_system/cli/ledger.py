"""The commands that read and share the ledger."""

import click

from merge_system.cli.app import Invocation, command
from merge_system.cli.printing import print_fields, print_json, print_remarks, print_text
from merge_system.errors import MergeError

EMPTY_LEDGER = "The ledger is empty. `merge ledger fetch` gets another clone's."
_SHOWN = 20


@command("log")
@click.argument("run", metavar="[RUN | COMMIT]", required=False)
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
        lines = [*render_runs(shown), *[f"… and {len(runs) - len(shown):,} more (--all lists them)"] * (shown != runs)]
        print_text("\n".join(lines) or EMPTY_LEDGER)
    return 0


@command("ledger")
@click.argument("action", type=click.Choice(["push", "fetch"]))
@click.argument("remote", default="origin")
def ledger(invocation: Invocation, action: str, remote: str) -> int:
    """Push or fetch the ledger. The default remote is origin.

    A push sends only the records of commits that the remote has, so run `git push` first.
    """
    from merge_system.history.ledger.sharing import fetch_ledger, push_ledger
    from merge_system.text.display import count

    if action == "push":
        sent, kept_back = push_ledger(invocation.repo, remote)
        said = f"Pushed the records of {count(len(sent), 'run')} to {remote}." if sent else f"Nothing new for {remote}."
        if kept_back:
            said += f"\nKept back {count(len(kept_back), 'run')} with no commit that {remote} has."
        invocation.say(said, pushed=sorted(sent), kept_back=sorted(kept_back))
    else:
        found = fetch_ledger(invocation.repo, remote) is not None
        invocation.say(f"Joined the ledger of {remote}." if found else f"{remote} has no ledger.", found=found)
    return 0


COMMANDS = (log, ledger)
