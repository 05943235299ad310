"""Noticing that a checkout has changed, from the times and sizes of a few files. It starts no process."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from merge_system.apply.state import record_path, sheet_path
from merge_system.config.settings import CONFIG_PATH
from merge_system.git.repo import Repo
from merge_system.report.outcome import Outcome

_Stamp = tuple[int, int, int] | None

# An edit to a file that the run has not asked about counts only once it is staged, which changes the index.
# Some of those files are watched too, to tell the user so.
_MAX_UNASKED_FILES = 500
_GIT_FILES = ("HEAD", "MERGE_HEAD", "SQUASH_MSG", "FETCH_HEAD", "index", "logs/HEAD", "reftable/tables.list")
_RECORDS = ("run.json", "rebase.json", "step.json", "carry.json")


class Watch:
    """`has_changed` may be called from any thread."""

    def __init__(self, repo: Repo, config: Path | None) -> None:
        self._repo = repo
        self._own_files = [repo.git_dir / name for name in _GIT_FILES]
        self._own_files.append(repo.common_dir / "reftable" / "tables.list")
        self._own_files += [record_path(repo, name) for name in _RECORDS]
        self._own_files += [sheet_path(repo), config or repo.cwd / CONFIG_PATH]
        self._stamps: dict[Path, _Stamp] = dict.fromkeys(self._own_files)

    def has_changed(self) -> bool:
        return any(_stamp(path) != stamp for path, stamp in self._stamps.items())

    def start_reading(self) -> None:
        """Call this before the checkout is read, so that what changes during the reading is noticed."""
        self._stamps = _stamps([*self._own_files, *self._stamps])

    def wrote(self, paths: Iterable[str]) -> None:
        """The page itself has changed these working files, and git's and the run's own."""
        written = [self._repo.cwd / path for path in paths]
        watched = [path for path in written if path in self._stamps]
        self._stamps = self._stamps | _stamps([*self._own_files, *watched])

    def cover(self, outcome: Outcome) -> None:
        """Watch the files that `outcome` depends on."""
        review = outcome.review
        paths = {*review.plan.questions, *review.decisions.answers, *review.decisions.edits}
        paths.update(reported.finding.path for reported in review.scan.findings if reported.finding.path)
        paths.update(islice(review.plan.files, _MAX_UNASKED_FILES))
        files = [self._repo.cwd / path for path in paths]
        files += [self._repo.common_dir / "refs" / kind / outcome.ref for kind in ("heads", "remotes", "tags")]
        self._stamps = _stamps(file for file in files if file not in self._stamps) | self._stamps


def _stamps(paths: Iterable[Path]) -> dict[Path, _Stamp]:
    return {path: _stamp(path) for path in paths}


def _stamp(path: Path) -> _Stamp:
    try:
        status = path.lstat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
