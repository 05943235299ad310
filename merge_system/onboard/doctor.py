"""Checking a set-up, without the network and without running a gate."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from merge_system.analysis.key_names import is_under_key
from merge_system.analysis.reading import read_versions
from merge_system.config.settings import CONFIG_PATH, ConfigSource, Gate, LockFile, StandingAnswer, find_config
from merge_system.config.upstream import Upstream
from merge_system.errors import MergeError, NotARepository
from merge_system.git import history, worktree
from merge_system.git.installation import committer, git_version
from merge_system.git.objects import find_entry
from merge_system.git.remotes import remote_names
from merge_system.git.repo import Repo, open_repo
from merge_system.onboard.drivers import unregistered_drivers
from merge_system.onboard.missing_tools import Lack, gate_lacks, lock_lacks, parser_lacks
from merge_system.onboard.plugins import list_plugins
from merge_system.onboard.project import Project, open_project
from merge_system.onboard.upstream import likely_upstream
from merge_system.plan.copies import Given
from merge_system.plan.sides import find_sides
from merge_system.plan.usual_upstream import locate
from merge_system.system.programs import find_program
from merge_system.text.display import count
from merge_system.text.limits import BeyondLimits
from merge_system.text.patterns import matcher

Status = Literal["ok", "warning", "problem"]

_OLDEST_GIT = (2, 38)
_INSTALL_GIT = "Install git 2.38 or newer."


class SetupCheck(Struct, frozen=True):
    name: str
    status: Status
    message: str
    remedy: str = ""


def examine(folder: Path, named_config: Path | None = None) -> list[SetupCheck]:
    # For what needs no repository: git's version, and a config that is named.
    nowhere = Repo(folder, folder, folder, folder, "sha1", True, os.environ)
    git = _git(nowhere)
    if git.status == "problem":
        return [git, *_plugins(), *_config_alone(nowhere, named_config)]
    try:
        repo = open_repo(folder)
    except NotARepository as error:
        repository = SetupCheck("repository", "problem", error.cause, "Run merge in the fork's clone, or pass -C DIR.")
        return [git, repository, *_plugins(), *_config_alone(nowhere, named_config)]
    clone = [git, _identity(repo), _history(repo), _upstream(repo, named_config), *_drivers(repo)]
    return [*clone, *_plugins(), *_config(repo, named_config)]


def _git(repo: Repo) -> SetupCheck:
    if not find_program("git"):
        return SetupCheck("git", "problem", "not on PATH", _INSTALL_GIT)
    version = git_version(repo)
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
        return SetupCheck("git", "problem", f"{version or 'this version'} is too old", _INSTALL_GIT)
    return SetupCheck("git", "ok", version)


def _identity(repo: Repo) -> SetupCheck:
    if identity := committer(repo):
        return SetupCheck("identity", "ok", identity)
    status: Status = "warning" if repo.bare else "problem"
    remedy = "Set user.name and user.email with `git config --global`."
    return SetupCheck("identity", status, "git has none, so it cannot commit", remedy)


def _history(repo: Repo) -> SetupCheck:
    if not repo.find_commit("HEAD"):
        return SetupCheck("history", "problem", "this branch has no commit", "Check out the fork's branch.")
    if history.is_shallow(repo):
        message = "a shallow clone may lack the merge base and past syncs"
        return SetupCheck("history", "warning", message, "Run `git fetch --unshallow`.")
    return SetupCheck("history", "ok", "not a shallow clone")


def _upstream(repo: Repo, named_config: Path | None) -> SetupCheck:
    configured = None
    # A config that does not load has a check of its own.
    with suppress(MergeError):
        source = find_config(repo, named_config, repo.find_commit("HEAD") if repo.bare else None)
        configured = source.parse().usual_upstream
    if configured:
        return _configured_upstream(repo, configured)
    ref = likely_upstream(repo, ConfigSource())
    if "upstream" in remote_names(repo) and not (ref or "").startswith("upstream/"):
        return SetupCheck("upstream", "problem", "the remote has never been fetched", "Run `git fetch upstream`.")
    if ref is None:
        # Any commit can be merged, so a fork may do without a remote.
        remedy = "Run `git remote add upstream URL`, then `git fetch upstream`."
        return SetupCheck("upstream", "warning", "no remote or branch looks like upstream", remedy)
    return _base(repo, ref, Given())


def _configured_upstream(repo: Repo, upstream: Upstream) -> SetupCheck:
    try:
        usual = locate(repo, upstream)
    except MergeError as error:
        return SetupCheck("upstream", "warning", str(error))
    if not repo.find_commit(usual.ref):
        message = f"the config's {usual.name} does not exist, or has never been fetched"
        return SetupCheck("upstream", "warning", message, "`merge sync` fetches it. If that fails, correct the config.")
    return _base(repo, usual.name, Given(folders=(upstream.prefix,)) if upstream.prefix else Given())


def _base(repo: Repo, ref: str, given: Given) -> SetupCheck:
    tip, head = repo.find_commit(ref), repo.find_commit("HEAD")
    if not tip or not head:
        return SetupCheck("upstream", "ok", ref)
    try:
        sides = find_sides(repo, head, tip, given)
    except MergeError as error:
        return SetupCheck("upstream", "warning", f"{ref}: {error}")
    ahead = history.count_commits(repo, tip, without=sides.squashed or sides.base)
    place = f" in {sides.prefix}" if sides.prefix else ""
    return SetupCheck("upstream", "ok", f"{ref}{place}, with {count(ahead, 'commit')} to merge as last fetched")


def _drivers(repo: Repo) -> Iterator[SetupCheck]:
    for name, paths in unregistered_drivers(repo, open_project(repo).files).items():
        files = worktree.name_some(paths) or "the files that it matches"
        message = f"merge={name} names a driver that is not registered, so git merges {files} as plain text"
        command = "true" if name == "ours" else "COMMAND"
        remedy = f"Run `git config {shlex.quote(f'merge.{name}.driver')} {command}`, or remove the attribute."
        yield SetupCheck(f"driver {name}", "warning", message, remedy)


def _plugins() -> Iterator[SetupCheck]:
    for kind, group in list_plugins().items():
        broken = [plugin for plugin in group if plugin.error]
        for plugin in broken:
            message = f"failed to load ({plugin.origin}): {plugin.error}"
            yield SetupCheck(f"{kind[:-1]} {plugin.name}", "problem", message, "Fix, reinstall or remove its package.")
        if group:
            yield SetupCheck(kind, "ok", f"{len(group) - len(broken)} loaded")
        else:
            yield SetupCheck(kind, "problem", "none is installed", "Install merge with pip.")


def _config_alone(nowhere: Repo, named: Path | None) -> Iterator[SetupCheck]:
    if named is None:
        return
    try:
        find_config(nowhere, named).parse()
    except MergeError as error:
        yield SetupCheck("config", "problem", str(error))
    else:
        yield SetupCheck("config", "ok", f"{named} loads")


def _config(repo: Repo, named: Path | None) -> Iterator[SetupCheck]:
    head = repo.find_commit("HEAD")
    try:
        source = find_config(repo, named, head if repo.bare else None)
        config = source.parse()
    except MergeError as error:
        yield SetupCheck("config", "problem", str(error), "Its gates are checked once it loads.")
        return
    if named or (repo.bare and source.content):
        yield SetupCheck("config", "ok", f"{source.name} loads")
    else:
        yield _config_is_committed(repo, head)
    project = open_project(repo)
    yield from (_gate(project, gate) for gate in config.gates)
    yield from (_lock(project, rule, "lock") for rule in config.lock_files)
    yield from (_lock(project, rule, "regenerate") for rule in config.regenerate)
    yield from (_keys(project, rule) for rule in config.paths if rule.keys)
    if not config.gates:
        remedy = "Switch one on in the config." if source.content else "`merge init` suggests some."
        yield SetupCheck("gates", "warning", "none, so no compiler or test judges a merge", remedy)


def _config_is_committed(repo: Repo, head: str | None) -> SetupCheck:
    committed = find_entry(repo, head, CONFIG_PATH) if head else None
    if not (repo.cwd / CONFIG_PATH).exists():
        if committed:
            remedy = f"Run `git checkout HEAD -- {CONFIG_PATH}`."
            return SetupCheck("config", "warning", f"{CONFIG_PATH} is committed, but not among your files", remedy)
        return SetupCheck("config", "ok", "none, so the defaults hold")
    if committed and committed.oid == worktree.working_file_id(repo, CONFIG_PATH):
        return SetupCheck("config", "ok", f"{CONFIG_PATH} loads, and is committed")
    step = "Commit it"
    if committed:
        state = "has changes that are not committed"
    elif worktree.is_ignored(repo, CONFIG_PATH):
        state = "is ignored by git"
        step = "Commit it with `git add --force`"
    else:
        state = "is not committed"
    remedy = f"{step}: `merge verify` and other clones read the commit."
    return SetupCheck("config", "warning", f"{CONFIG_PATH} loads, but {state}", remedy)


def _gate(project: Project, gate: Gate) -> SetupCheck:
    return _command_check(f"gate {gate.name}", gate.command, [*gate_lacks(project, gate), *parser_lacks(gate)])


def _lock(project: Project, rule: LockFile, kind: str) -> SetupCheck:
    return _command_check(f"{kind} {rule.match}", rule.command, lock_lacks(project, rule))


def _keys(project: Project, rule: StandingAnswer) -> SetupCheck:
    """A misspelt key would answer nothing, and say nothing."""
    missing = list(rule.keys)
    for path in filter(matcher((rule.match,)), project.files):
        if not missing:
            break
        with suppress(BeyondLimits, RecursionError):
            units = list(read_versions(path, [project.text(path).encode()])[0].descendants())
            missing = [key for key in missing if not any(is_under_key(unit, key) for unit in units)]
    if not missing:
        return SetupCheck(f"keys {rule.match}", "ok", ", ".join(rule.keys))
    remedy = "Write a nested key with dots, from the top of the file: package.version."
    return SetupCheck(f"keys {rule.match}", "warning", f"no matching file has {', '.join(missing)}", remedy)


def _command_check(name: str, command: str, found: Iterable[Lack]) -> SetupCheck:
    lacks = list(dict.fromkeys(found))
    if not lacks:
        return SetupCheck(name, "ok", command)
    status: Status = "problem" if any(lack.certain for lack in lacks) else "warning"
    remedies = dict.fromkeys(lack.remedy for lack in lacks)
    return SetupCheck(name, status, "; ".join(lack.what for lack in lacks), " ".join(remedies))
