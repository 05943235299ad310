"""Taking HEAD off a branch, and putting it back. Neither the index nor a working file is touched."""

from merge_system.git.repo import Repo, decode, split_nul


def detach_head(repo: Repo, commit: str, reason: str) -> None:
    repo.run("update-ref", "--no-deref", "-m", reason, "HEAD", commit)


def attach_head(repo: Repo, branch: str, reason: str) -> None:
    repo.run("symbolic-ref", "-m", reason, "HEAD", branch)


def move_branch(repo: Repo, branch: str, old: str, new: str, reason: str) -> None:
    """It fails unless the branch is still at `old`. The user's `reference-transaction` hook may refuse."""
    repo.run("update-ref", "-m", reason, branch, new, old, as_user=True)


def checkout_of(repo: Repo, branch: str) -> str | None:
    """The folder of the worktree that has the branch checked out."""
    folder = None
    for line in split_nul(repo.run("worktree", "list", "--porcelain", "-z")):
        if line.startswith("worktree "):
            folder = line.removeprefix("worktree ")
        elif line == f"branch {branch}":
            return folder
    return None


def pre_rebase_refusal(repo: Repo, ref: str) -> str | None:
    """What the user's `pre-rebase` hook said, if it forbids the rebase."""
    done = repo.call("hook", "run", "--ignore-missing", "pre-rebase", "--", ref, as_user=True)
    return decode(done.stdout + done.stderr).strip() if done.returncode else None
