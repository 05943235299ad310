"""The command that makes each kind of lock file again, moving as few pins as it can."""

from collections.abc import Iterator
from posixpath import basename

from merge_system.config.settings import LockFile
from merge_system.onboard.missing_tools import describe_lacks, lock_lacks
from merge_system.onboard.project import Project, literal_pattern
from merge_system.onboard.suggestions import SuggestedLock

_NPM = "npm install --package-lock-only --ignore-scripts"
_PNPM = "pnpm install --lockfile-only --ignore-scripts"
_BUN = "bun install --lockfile-only --ignore-scripts"
_BUILDS = "It may run a source package's build script, to learn that package's dependencies."
_COMMANDS = {
    "package-lock.json": (_NPM, ""),
    "npm-shrinkwrap.json": (_NPM, ""),
    "pnpm-lock.yaml": (_PNPM, "It runs .pnpmfile.cjs, if there is one."),
    "bun.lock": (_BUN, ""),
    "uv.lock": ("uv lock", _BUILDS),
    "poetry.lock": ("poetry lock", f"{_BUILDS} Before Poetry 2, add --no-update."),
    "pdm.lock": ("pdm lock --update-reuse --skip :all", _BUILDS),
    "Cargo.lock": ("cargo update --workspace", ""),
    "go.sum": ("go mod tidy", ""),
    "composer.lock": (
        "composer update --minimal-changes --no-install --no-scripts --no-plugins",
        "It needs Composer 2.7 or newer.",
    ),
    "Gemfile.lock": ("bundle lock", "It runs the merged Gemfile, which is Ruby."),
}


def suggest_locks(project: Project) -> Iterator[SuggestedLock]:
    for name in dict.fromkeys(map(basename, project.named(*_COMMANDS))):
        command, note = _COMMANDS[name]
        yield _suggest(project, LockFile(name, command), note)
    # Yarn 1 and its successors share the file's name, but no options.
    for path in project.named("yarn.lock"):
        modern = "\n__metadata:" in project.text(path)
        command = "yarn install --mode=update-lockfile" if modern else "yarn install --ignore-scripts --non-interactive"
        yield _suggest(project, LockFile(literal_pattern(path), command), "")


def _suggest(project: Project, rule: LockFile, note: str) -> SuggestedLock:
    return SuggestedLock(rule, describe_lacks(lock_lacks(project, rule), most=1), note)
