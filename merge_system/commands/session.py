"""The repository and the options that every command shares."""

from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from merge_system.apply.run import Run, open_state
from merge_system.apply.state import RunState, run_cache_path
from merge_system.config.settings import CONFIG_PATH, ConfigSource, find_config
from merge_system.decide.decisions import Plan
from merge_system.errors import MergeError
from merge_system.gates.run_mode import Mode, Runner
from merge_system.git.repo import Repo
from merge_system.pipeline import Job, PlanCache, plan_merge
from merge_system.plan import usual_upstream
from merge_system.plan.copies import Given
from merge_system.plan.sides import Sides, find_sides
from merge_system.system.progress import Progress, quiet


class Session(Struct, frozen=True):
    """`config` is the file that --config names. `plans` is kept because a session may take many answers.

    `fetched` has the commit for a name that was just fetched, since a dry run moves no ref.
    """

    repo: Repo
    config: Path | None
    progress: Progress
    runner: Runner = Runner(quiet)
    plans: PlanCache = {}
    given: Given = Given()
    fetched: dict[str, str] = {}

    def with_gates(self, mode: Mode) -> "Session":
        return replace(self, runner=replace(self.runner, mode=mode))

    def recalling_gates(self) -> "Session":
        """No gate is run, and the stored results are read, also under --no-gates."""
        return replace(self, runner=replace(self.runner, mode="recall", has_gates=True))

    def in_checkout(self, repo: Repo) -> "Session":
        return replace(self, repo=repo, plans={})

    def open_state(self) -> RunState | None:
        return open_state(self.repo)

    def preview_job(self, ref: str, fork: str | None) -> Job:
        """For a merge of `ref` that is only looked at. With `fork`, the config is that commit's."""
        repo = self.repo
        tips = repo.commit(fork or "HEAD"), self.fetched.get(ref) or repo.commit(ref)
        config = self.config_of(fork)
        sides = find_sides(repo, *tips, self.given_with(config))
        return Job(repo, sides, config, self.runner, self.progress, self.plans)

    def config_of(self, fork: str | None) -> ConfigSource:
        """That of the commit `fork`, or else of the working files."""
        if fork or self.repo.bare:
            return find_config(self.repo, self.config, self.repo.commit(fork or "HEAD"))
        return find_config(self.repo, self.config)

    def given_with(self, config: ConfigSource) -> Given:
        upstream = config.parse().usual_upstream
        if upstream and upstream.prefix:
            return replace(self.given, usual_folder=upstream.prefix)
        return self.given

    def named_or_fetched(self, ref: str | None, fork: str | None, *, read_only: bool) -> tuple["Session", str]:
        """What to merge, and the session in which to do so. Without `ref`, the config's upstream is fetched."""
        if ref is not None:
            return self, ref
        upstream = self.config_of(fork).parse().usual_upstream
        if upstream is None:
            raise MergeError(
                "name what to merge, as in `merge upstream/main`. "
                f"For plain `merge sync`, put `upstream: upstream/main` in {self.config or CONFIG_PATH}."
            )
        usual = usual_upstream.locate(self.repo, upstream)
        if usual.source:
            self.runner.announce(f"Fetching {usual.name}")
        else:
            self.runner.announce(f"{usual.name} is a local branch, so nothing is fetched")
        # git may ask for a password.
        self.progress("")
        tip = usual_upstream.fetch(self.repo, usual, read_only=read_only)
        given = self.given
        if upstream.prefix and not given.folders:
            given = replace(given, folders=(upstream.prefix,))
        return replace(self, given=given, fetched={usual.name: tip}), usual.name

    def run_job(self, sides: Sides, config: ConfigSource) -> Job:
        """For a merge in the checkout, whose later commands use its plan again."""
        return Job(self.repo, sides, config, self.runner, self.progress, self.plans, run_cache_path(self.repo))

    def plan(self, ref: str, fork: str | None) -> Plan:
        return plan_merge(self.preview_job(ref, fork))

    def reopen(self, state: RunState) -> Run:
        return Run.reopen(self.run_job(state.sides, state.config), state)
