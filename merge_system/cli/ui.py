"""`merge ui`."""

from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING

import click

from merge_system.cli import completers
from merge_system.cli.invocation import Invocation, command
from merge_system.cli.options import base_option, no_gates_option, prefix_option
from merge_system.cli.printing import saved_hints

if TYPE_CHECKING:
    from merge_system.apply.state import RunState
    from merge_system.commands.followed_merge import FollowedMerge
    from merge_system.commands.session import Session
    from merge_system.decide.decisions import Plan


@command("ui")
@click.argument("ref", required=False, shell_complete=completers.refs)
@click.option("--fork", metavar="REV", help="With REF: only look at the plan for REV.", shell_complete=completers.refs)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    default=0,
    help="The port on 127.0.0.1; by default the last one used here, or a free one.",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@prefix_option
@base_option
@no_gates_option
def ui(invocation: Invocation, ref: str | None, fork: str | None, port: int, no_browser: bool, no_gates: bool) -> int:
    """Review the run in progress in a browser. With REF and no run, look at its plan, and begin it from there."""
    from merge_system.apply.state import record_path
    from merge_system.commands.followed_merge import FollowedMerge
    from merge_system.commands.open_merge import OpenMerge
    from merge_system.commands.sync import dry_run
    from merge_system.web.review import ReviewPage
    from merge_system.web.server import LocalServer

    with ExitStack() as stack:
        session = stack.enter_context(invocation.session(no_gates=no_gates, may_consult=True))
        state = None if fork else session.open_state()
        if ref is None and state is None and session.config_of(fork).parse().upstream:
            session, ref = session.named_or_fetched(None, fork, read_only=False)
        is_run = ref is None or (state is not None and _is_run_of(state, ref, session.repo.commit(ref)))
        why_only_a_plan = "" if is_run else _why_only_a_plan(session, fork, state)
        record = None if why_only_a_plan else record_path(session.repo, "page.json")
        server = LocalServer("review.html", port, record)
        if is_run or ref is None:
            merge = FollowedMerge(session, OpenMerge.of_open_run(session).outcome)
        else:
            looking = stack.enter_context(invocation.session(read_only=True, no_gates=no_gates, may_consult=True))
            make_plan = partial(dry_run, session.in_checkout(looking.repo), ref, fork, [])
            merge = FollowedMerge(session, make_plan(), make_plan)
            if merge.outcome.stage == "up_to_date":
                return invocation.show(merge.outcome)
        _read_histories(merge.review.plan)
        page = ReviewPage(merge, server, lambda: invocation.stage, why_only_a_plan)
        invocation.progress("")
        invocation.is_watched = False
        invocation.say(
            f"Review at {server.url}\nEvery answer is saved as you give it. Ctrl-C ends this.", url=server.url
        )
        server.serve(open_browser=not no_browser)
        for path in page.unsaved_paths():
            invocation.announce(f"The unsaved text for {path} is kept, and `merge ui` shows it again.")
            invocation.progress("")
        return _report(invocation, merge)


def _why_only_a_plan(session: "Session", fork: str | None, state: "RunState | None") -> str:
    """Empty where the page can begin the merge."""
    if fork:
        return "It is for another commit than your checkout's. To merge, run `merge ui` without `--fork`."
    if session.repo.bare:
        return "This repository is bare. To merge, run `merge ui` in a checkout."
    if state:
        return "Another run is in progress in this checkout. Finish or abort that one first: `merge ui` opens it."
    return ""


def _read_histories(plan: "Plan") -> None:
    """In bulk, so that no file has to wait for its own."""
    from merge_system.decide.question_details import read_histories

    read_histories(plan.survey, [file.change for file in plan.files.values() if file.ask or file.lane == "auto_risky"])


def _report(invocation: Invocation, merge: "FollowedMerge") -> int:
    if merge.ending and merge.is_open:
        # The run is gone, and the outcome is only the last that was seen of it.
        if not invocation.as_json:
            invocation.say(f"{merge.ending.title}.{saved_hints(merge.ending.saved)}")
        return 0
    if invocation.as_json:
        return merge.outcome.exit_status
    return invocation.show(merge.outcome, overview=False)


def _is_run_of(state: "RunState", ref: str, commit: str) -> bool:
    # A patch is merged with the queue so far, which has no name.
    return state.ref == ref if state.part == "patch" else state.sides.upstream == commit
