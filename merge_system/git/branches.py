"""Moving between branches, with git's own care for the working files."""

from merge_system.git.repo import Repo


def switch_to(repo: Repo, branch: str) -> None:
    name = branch.removeprefix("refs/heads/")
    repo.run("switch", "--quiet", "--no-guess", "--no-overwrite-ignore", "--", name, as_user=True)


def fast_forward(repo: Repo, commit: str) -> None:
    repo.run("merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit, as_user=True)
