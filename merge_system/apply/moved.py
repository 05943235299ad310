"""Telling that the branch or upstream has moved since a run began."""

from merge_system.apply.run import merge_commit_of
from merge_system.apply.state import RunState, load_state
from merge_system.git import history, worktree
from merge_system.git.repo import Repo
from merge_system.plan.copies import Given, as_folder
from merge_system.plan.sides import Sides


def moved_state(repo: Repo) -> RunState | None:
    """The run whose branch has other commits now, and still lacks the merge."""
    state = load_state(repo)
    if state is None or state.committing or "apply" in state.logged:
        return None
    head = repo.find_commit("HEAD")
    if head in (None, state.sides.fork) or state.branch == "HEAD" or worktree.current_branch(repo) != state.branch:
        return None
    if history.is_ancestor(repo, state.sides.upstream, "HEAD") or merge_commit_of(repo, state):
        return None
    return state


def describe_moved_upstream(repo: Repo) -> tuple[str, ...]:
    """A remark for an open run, which goes on with the commit that it began with."""
    state = load_state(repo)
    tip = repo.find_commit(state.ref) if state else None
    if state is None or tip is None or tip == state.sides.upstream:
        return ()
    if not history.is_ancestor(repo, state.sides.upstream, tip):
        return ()
    return (f"{state.ref} has newer commits. To take them too, and keep your answers: merge sync {state.ref}",)


def given_again(sides: Sides) -> Given:
    """The --prefix and --base with which another run does as this one. A base that was found is found anew."""
    if sides.match is None:
        return Given()
    return Given((as_folder(sides.prefix),), sides.bases[0] if sides.match.source == "given" else None)
