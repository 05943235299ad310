"""The repository and the options that every command shares."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from merge_system.apply.run import Run, open_state
from merge_system.apply.state import RunState, resolutions_path
from merge_system.config.settings import ConfigSource, find_config
from merge_system.decide.decisions import Plan
from merge_system.gates.run_mode import Mode, Runner
from merge_system.git.repo import Repo
from merge_system.pipeline import Job, PlanCache, plan_merge
from merge_system.plan.sides import Sides, find_sides
from merge_system.system.progress import Progress, quiet


class Session(Struct, frozen=True):
    """`config` is the file that --config names. `plans` is kept because a session may take many answers."""

    repo: Repo
    config: Path | None
    progress: Progress
    runner: Runner = Runner(quiet)
    plans: PlanCache = {}

    def with_gates(self, mode: Mode) -> "Session":
        return replace(self, runner=replace(self.runner, mode=mode))

    def in_checkout(self, repo: Repo) -> "Session":
        return replace(self, repo=repo, plans={})

    def open_state(self) -> RunState | None:
        return open_state(self.repo)

    def preview_job(self, ref: str, fork: str | None) -> Job:
        """For a merge of `ref` that is only looked at. With `fork`, the config is that commit's."""
        repo = self.repo
        sides = find_sides(repo, repo.commit(fork or "HEAD"), repo.commit(ref))
        config = find_config(repo, self.config, sides.fork if fork or repo.bare else None)
        return Job(repo, sides, config, self.runner, self.progress, self.plans)

    def run_job(self, sides: Sides, config: ConfigSource) -> Job:
        """For a merge in the checkout, whose later commands reuse what the resolvers made."""
        return Job(self.repo, sides, config, self.runner, self.progress, self.plans, resolutions_path(self.repo))

    def plan(self, ref: str, fork: str | None) -> Plan:
        return plan_merge(self.preview_job(ref, fork))

    def reopen(self, state: RunState) -> Run:
        return Run.reopen(self.run_job(state.sides, state.config), state)
