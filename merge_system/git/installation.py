"""Which git is installed, and who it takes the user to be."""

from merge_system.git.repo import Repo, decode


def git_version(repo: Repo) -> str:
    """As in `version 2.39.5`."""
    return decode(repo.call("version").stdout).strip().removeprefix("git ")


def committer(repo: Repo) -> str | None:
    """As in `Name <address>`. None if git has no identity, and so cannot commit."""
    done = repo.call("var", "GIT_COMMITTER_IDENT")
    if done.returncode:
        return None
    identity, _seconds, _zone = decode(done.stdout).rsplit(" ", 2)
    return identity
