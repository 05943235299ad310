"""The branch that the config names as upstream: where this clone keeps it, and fetching it."""

from typing import NamedTuple

from merge_system.config.settings import ConfigSource, find_config
from merge_system.config.upstream import Upstream
from merge_system.errors import GitError, MergeError
from merge_system.git.fetch import fetch_branch, fetch_branch_objects, remote_with_url
from merge_system.git.remotes import remote_names
from merge_system.git.repo import Repo

_DEFAULT_REMOTE = "upstream"


class UsualUpstream(NamedTuple):
    """`source` is the remote or URL to fetch `branch` from, into `ref`. It is empty for a local branch."""

    source: str
    branch: str
    ref: str

    @property
    def name(self) -> str:
        return self.ref.removeprefix("refs/remotes/").removeprefix("refs/heads/")


def locate(repo: Repo, upstream: Upstream) -> UsualUpstream:
    """Nothing is fetched. Raises MergeError if the clone lacks the remote."""
    remotes = remote_names(repo)
    branch = upstream.branch
    if upstream.url:
        if remote := remote_with_url(repo, upstream.url):
            return _on_remote(remote, branch)
        if _DEFAULT_REMOTE in remotes:
            # That remote is another repository, so its branches stay as they are.
            return UsualUpstream(upstream.url, branch, f"refs/merge-system/upstream/{branch}")
        return _on_remote(_DEFAULT_REMOTE, branch)._replace(source=upstream.url)
    name = f"{upstream.remote}/{branch}" if upstream.remote else branch.removeprefix("refs/remotes/")
    # A remote's name may hold a slash.
    for remote in sorted(remotes, key=len, reverse=True):
        if name.startswith(f"{remote}/"):
            return _on_remote(remote, name.removeprefix(f"{remote}/"))
    if not upstream.remote and repo.find_commit(f"refs/heads/{name}"):
        return UsualUpstream("", name, f"refs/heads/{name}")
    remote, slash, _ = name.partition("/")
    if not slash:
        raise MergeError(f"the config's upstream, '{name}', is no branch. Write REMOTE/BRANCH, as in upstream/main.")
    raise MergeError(
        f"the config's upstream is {name}, but this clone has no remote called '{remote}'. "
        f"Run `git remote add {remote} URL`."
    )


def _on_remote(remote: str, branch: str) -> UsualUpstream:
    return UsualUpstream(remote, branch, f"refs/remotes/{remote}/{branch}")


def configured_upstream(repo: Repo, config: ConfigSource | None = None) -> str | None:
    """Its name, for the commands that do not fetch. None if the config names none, or this clone lacks it.

    Without `config`, it is that of the working files. `merge doctor` reports one that is at fault.
    """
    try:
        config = config or find_config(repo, None, repo.commit("HEAD") if repo.bare else None)
        upstream = config.parse().usual_upstream
        if upstream is None:
            return None
        usual = locate(repo, upstream)
    except MergeError:
        return None
    return usual.name if repo.find_commit(usual.ref) else None


def committed_config(repo: Repo, commit: str) -> ConfigSource:
    """An empty one where it cannot be read, since --config may stand in for it."""
    try:
        return find_config(repo, None, commit)
    except MergeError:
        return ConfigSource()


def fetch(repo: Repo, usual: UsualUpstream, *, read_only: bool) -> str:
    """Its tip as it is now. With `read_only`, give it a scratch view: no ref moves then."""
    if not usual.source:
        return repo.commit(usual.ref)
    try:
        if not read_only:
            fetch_branch(repo, usual.source, usual.branch, usual.ref)
            return repo.commit(usual.ref)
        if tip := fetch_branch_objects(repo, usual.source, usual.branch):
            return repo.commit(tip)
        problem = f"there is no branch '{usual.branch}'. Correct `upstream` in the config."
    except GitError as error:
        problem = str(error)
    message = f"cannot fetch {usual.name}, so nothing was merged: {problem}"
    if repo.find_commit(usual.ref):
        message += f"\nTo merge it as it was last fetched, run `merge {usual.name}`."
    raise MergeError(message)
