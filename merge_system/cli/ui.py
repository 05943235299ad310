"""`merge ui`."""

from contextlib import ExitStack
from typing import TYPE_CHECKING

import click

from merge_system.cli import completers
from merge_system.cli.invocation import Invocation, command
from merge_system.cli.options import base_option, no_gates_option, prefix_option

if TYPE_CHECKING:
    from merge_system.apply.state import RunState


@command("ui")
@click.argument("ref", required=False, shell_complete=completers.refs)
@click.option("--fork", metavar="REV", help="With REF: only look at the plan for REV.", shell_complete=completers.refs)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=0,
    help="The port on 127.0.0.1; by default a free one.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@prefix_option
@base_option
@no_gates_option
def ui(invocation: Invocation, ref: str | None, fork: str | None, port: int, no_browser: bool, no_gates: bool) -> int:
    """Review the run in progress in a browser. With REF and no run, look at its plan, and begin it from there."""
    from merge_system.commands.open_merge import OpenMerge
    from merge_system.commands.sync import dry_run
    from merge_system.decide.question_details import read_histories
    from merge_system.web.review import ReviewPage
    from merge_system.web.server import LocalServer

    with ExitStack() as stack:
        server = LocalServer("review.html", port)
        session = stack.enter_context(invocation.session(no_gates=no_gates, may_consult=True))
        state = None if fork else session.open_state()
        if ref is None and state is None and session.config_of(fork).parse().upstream:
            session, ref = session.named_or_fetched(None, fork, read_only=False)
        if ref is None or (state and _is_run_of(state, ref, session.repo.commit(ref))):
            open_merge = OpenMerge.of_open_run(session)
        else:
            looking = stack.enter_context(invocation.session(read_only=True, no_gates=no_gates, may_consult=True))
            open_merge = OpenMerge(session, dry_run(session.in_checkout(looking.repo), ref, fork, []))
            if open_merge.outcome.stage == "up_to_date":
                return invocation.show(open_merge.outcome)
        plan = open_merge.review.plan
        read_histories(
            plan.survey, [file.change for file in plan.files.values() if file.ask or file.lane == "auto_risky"]
        )
        page = ReviewPage(
            open_merge, server, lambda: invocation.stage, can_begin=not (fork or state or session.repo.bare)
        )
        invocation.progress("")
        invocation.is_watched = False
        invocation.say(
            f"Review at {server.url}\nEvery answer is saved as you give it. Ctrl-C ends this.", url=server.url
        )
        server.serve(open_browser=not no_browser)
        for path in page.unsaved_paths():
            invocation.announce(f"The unsaved text for {path} is kept, and `merge ui` shows it again.")
            invocation.progress("")
        if invocation.as_json:
            return open_merge.outcome.exit_status
        return invocation.show(open_merge.outcome, overview=False)


def _is_run_of(state: "RunState", ref: str, commit: str) -> bool:
    # A patch is merged with the queue so far, which has no name.
    return state.ref == ref if state.part == "patch" else state.sides.upstream == commit
