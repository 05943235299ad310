"""The fork's `.gitattributes`, made to hold with or without a checkout."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from merge_system.git.objects import Blobs, Tree
from merge_system.git.repo import Repo, join_nul, split_nul
from merge_system.git.temporary import temporary_folder


@contextmanager
def with_attributes_of(repo: Repo, commit: str, tree: Tree, blobs: Blobs) -> Iterator[Repo]:
    """git reads attributes from the working files, so a commit that is not checked out gets a stand-in."""
    if not repo.bare and repo.find_commit("HEAD") == commit:
        yield repo
        return
    files = {
        path: entry
        for path, entry in tree.items()
        if path.endswith(".gitattributes") and entry.is_file and ".." not in Path(path).parts
    }
    blobs.prefetch(files.values())
    with temporary_folder("attributes") as folder:
        root = Path(folder)
        for path, entry in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(blobs.read(entry) or b"")
        stand_in = repo.with_env(
            GIT_DIR=str(repo.git_dir), GIT_WORK_TREE=folder, GIT_INDEX_FILE=str(root / ".git-index")
        )
        yield replace(stand_in, cwd=root)


def read_attributes(repo: Repo, paths: Iterable[str]) -> Mapping[str, Mapping[str, str]]:
    """Only paths that have attributes. A value is `set`, `unset` or the assigned text."""
    fields = iter(split_nul(repo.run("check-attr", "--all", "--stdin", "-z", stdin=join_nul(paths))))
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for path, name, value in zip(fields, fields, fields, strict=True):
        found[path][name] = value
    return dict(found)


def global_attributes(repo: Repo) -> bytes:
    config_home = Path(os.environ.get("XDG_CONFIG_HOME") or Path("~/.config").expanduser())
    path = repo.cwd / (repo.setting("core.attributesFile") or config_home / "git" / "attributes")
    return path.read_bytes() if path.is_file() else b""
