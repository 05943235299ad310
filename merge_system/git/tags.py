"""Listing tags."""

from merge_system.git.repo import Repo, decode


def list_tags(repo: Repo) -> dict[str, str]:
    """The object that each tag leads to, by the tag's name."""
    tags = {}
    # An annotated tag has a second line, which ends in `^{}` and names its object. With no tag, the status is 1.
    for line in decode(repo.call("show-ref", "--tags", "--dereference").stdout).split("\n")[:-1]:
        oid, _, ref = line.partition(" ")
        tags[ref.removeprefix("refs/tags/").removesuffix("^{}")] = oid
    return tags
