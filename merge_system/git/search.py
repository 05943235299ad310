"""Where to look for syncs: a branch's own line of history, and the newest branches of a remote."""

from merge_system.git.repo import Repo


def first_parent_line(repo: Repo, tip: str) -> list[str]:
    """`tip`, its first parent, and so on."""
    return repo.text("rev-list", "--first-parent", tip).split()


def newest_tips(repo: Repo, remote: str, count: int) -> list[str]:
    """The tips of the remote's branches that changed last, newest first."""
    options = ("--sort=-committerdate", f"--count={count}", "--format=%(objectname)")
    return repo.text("for-each-ref", *options, f"refs/remotes/{remote}").split()
