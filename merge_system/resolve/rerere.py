"""Resolutions that `git rerere` has recorded. They are only read, and only ever recommended."""

import hashlib

from merge_system.git.merge import merge_file
from merge_system.git.repo import Repo
from merge_system.text.draft import Draft, Region, merge_lines


def recorded_resolution(repo: Repo, inputs: tuple[bytes, bytes, bytes], by_git: Draft) -> bytes | None:
    cache = repo.common_dir / "rr-cache"
    if not any(cache.glob("*/postimage*")):
        return None
    # The conflict was recorded in the user's style, and git's default style cuts regions finer.
    for draft in (by_git, merge_file(*inputs, with_base=False)):
        folder = cache / _conflict_id(repo, draft)
        for after in sorted(folder.glob("postimage*")):
            before = after.with_name(after.name.replace("post", "pre"))
            if not before.exists():
                continue
            replayed = merge_lines(before.read_bytes(), draft.render(_as_recorded), after.read_bytes())
            if not replayed.regions:
                return replayed.render()
    return None


def _conflict_id(repo: Repo, draft: Draft) -> str:
    """The hash of each region's sides, which rerere sorts so that the direction of the merge does not matter."""
    digest = hashlib.new(repo.hash_name)
    for region in draft.regions:
        for side in sorted((region.fork, region.upstream)):
            digest.update(side + b"\0")
    return digest.hexdigest()


def _as_recorded(region: Region) -> bytes:
    return b"<<<<<<<\n%b=======\n%b>>>>>>>\n" % tuple(sorted((region.fork, region.upstream)))
