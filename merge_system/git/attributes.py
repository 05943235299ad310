"""Making git use the `.gitattributes` of a commit, whatever those in the working files say."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from merge_system.git.objects import Blobs, Tree, fetch_entries, list_tree
from merge_system.git.programs import configured_commands
from merge_system.git.repo import Repo, join_nul, split_nul
from merge_system.git.temporary import temporary_folder
from merge_system.system.files import make_link

_OWN_DRIVER = "merge.merge-system.driver"
_FILE_NAME = ".gitattributes"


@contextmanager
def with_attributes_of(repo: Repo, commit: str, tree: Tree, blobs: Blobs) -> Iterator[Repo]:
    """The repository in which to merge into `commit`.

    git reads attributes from the working files, and runs merge drivers among them. During a merge they are upstream's.
    """
    needs_files = not repo.bare and _has_custom_driver(repo) and repo.find_commit("HEAD") == commit
    if needs_files and _is_clean(repo):
        yield _reading_working_files(repo)
        return
    with with_attribute_files(repo, tree, blobs) as view:
        if needs_files:
            _add_working_files(repo, view, commit)
        yield view


@contextmanager
def with_attribute_files(repo: Repo, tree: Tree, blobs: Blobs) -> Iterator[Repo]:
    """The repository, with a stand-in for its working files that has only the attribute files of `tree`."""
    files = {}
    for path, entry in tree.items():
        if path.endswith(_FILE_NAME) and entry.is_file and _stays_inside(Path(path)):
            files[path] = entry
    blobs.prefetch(files.values())
    with temporary_folder("attributes") as folder:
        root = Path(folder) / "files"
        root.mkdir()
        for path, entry in files.items():
            # A folder may have the very name of an attribute file.
            with suppress(NotADirectoryError, FileExistsError):
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).write_bytes(blobs.content(entry))
        index = str(Path(folder) / "index")
        view = repo.with_env(GIT_DIR=str(repo.git_dir), GIT_WORK_TREE=str(root), GIT_INDEX_FILE=index)
        yield _reading_working_files(replace(view, cwd=root))


def _stays_inside(path: Path) -> bool:
    """A tree may hold any name, and on Windows one such as `C:` starts a path of its own."""
    return not path.anchor and ".." not in path.parts


def _reading_working_files(repo: Repo) -> Repo:
    """GIT_ATTR_SOURCE and `attr.tree` make git take attributes from another tree, which may be upstream's."""
    env = {name: value for name, value in repo.env.items() if name != "GIT_ATTR_SOURCE"}
    # git passes over an `attr.tree` that names no tree.
    count = int(env.get("GIT_CONFIG_COUNT") or 0)
    env[f"GIT_CONFIG_KEY_{count}"] = "attr.tree"
    env[f"GIT_CONFIG_VALUE_{count}"] = "no tree"
    env["GIT_CONFIG_COUNT"] = str(count + 1)
    return replace(repo, env=env)


def _has_custom_driver(repo: Repo) -> bool:
    """Whether a merge driver is configured that could be a script of the project's, or read its files."""
    for setting, command in configured_commands(repo).items():
        if setting.startswith("merge.") and setting != _OWN_DRIVER and command != "true":
            return True
    return False


def _is_clean(repo: Repo) -> bool:
    return not repo.run("status", "--porcelain", "--untracked-files=normal", "--ignore-submodules")


def _add_working_files(repo: Repo, view: Repo, commit: str) -> None:
    """The commit's files, and links to what git does not track, such as node_modules."""
    settings = ("-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
    fetch_entries(repo, list_tree(repo, commit).values())
    view.run(*settings, "read-tree", commit)
    # A clone may lack its largest files. A driver that needs one fails, which leaves a conflict.
    view.call(*settings, "checkout-index", "--all", "--force")
    for name in (".git", *split_nul(repo.run("ls-files", "--others", "--directory", "-z"))):
        link = view.cwd / name
        if link.name != _FILE_NAME and link.parent.resolve().is_relative_to(view.cwd.resolve()):
            with suppress(OSError):
                make_link(link, repo.cwd / name)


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
