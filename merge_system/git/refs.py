"""Listing, moving and deleting local refs."""

from merge_system.git.repo import Repo, decode


def branch_name(repo: Repo) -> str:
    """The short name of the current branch. Empty where HEAD is detached."""
    return repo.text("branch", "--show-current")


def list_branches(repo: Repo, *patterns: str, containing: str | None = None) -> dict[str, bool]:
    """Short names, newest first, each with whether it is its remote's default branch."""
    options = ["--sort=-committerdate", "--format=%(refname:short) %(symref:short)"]
    if containing:
        options.append(f"--contains={containing}")
    names = []
    defaults = set()
    for line in repo.text("for-each-ref", *options, *patterns).split("\n"):
        name, _, target = line.partition(" ")
        if target:
            defaults.add(target)
        elif name:
            names.append(name)
    return {name: name in defaults for name in names}


def try_move_ref(repo: Repo, ref: str, new: str, old: str) -> str | None:
    """Move `ref` only if it is at `old`, which is empty for a new ref. Returns what git said if it did not move."""
    done = repo.call("update-ref", ref, new, old)
    return decode(done.stderr).strip() if done.returncode else None


def delete_ref(repo: Repo, ref: str) -> None:
    """It need not exist."""
    repo.call("update-ref", "-d", ref)


def set_ref(repo: Repo, ref: str, oid: str) -> None:
    repo.run("update-ref", ref, oid)


def move_head(repo: Repo, old: str, new: str, reason: str) -> None:
    """Move the current branch as `git reset --soft` would. It fails unless the branch is still at `old`."""
    set_ref(repo, "ORIG_HEAD", old)
    repo.run("update-ref", "-m", reason, "HEAD", new, old, as_user=True)


def ref_names(repo: Repo) -> list[str]:
    """The short names of all branches, remote-tracking branches and tags."""
    names = repo.text("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads", "refs/remotes", "refs/tags")
    return names.splitlines()


def full_name(repo: Repo, name: str) -> str:
    """The ref that a name such as `main` or `HEAD` means. `HEAD` where that is detached, and empty for an id."""
    found = repo.call("rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", name)
    return decode(found.stdout).strip()


def short_name(ref: str) -> str:
    return ref.removeprefix("refs/heads/").removeprefix("refs/remotes/")
