"""Showing the user's dependency folders in a gate's checkout, without leading back to the user's code."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from merge_system.system.files import is_link, make_link
from merge_system.system.processes import minimal_environment

# Tools write here, and what they wrote for the user's tree is wrong for another.
_CACHES = frozenset({".cache", ".vite", ".vite-temp", ".tmp"})


def is_build_folder(folder: Path) -> bool:
    """Such as cargo's `target`, which a gate would write to. Some virtual environments carry the same tag."""
    return (folder.name == "target" or (folder / "CACHEDIR.TAG").exists()) and not is_virtual_environment(folder)


def is_virtual_environment(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").exists()


def program_folders(folder: Path) -> Iterator[Path]:
    names = ("bin", "Scripts") if is_virtual_environment(folder) else (".bin",)
    return (folder / name for name in names if (folder / name).is_dir())


def search_path(linked: Iterable[Path], extra_variables: Iterable[str]) -> str:
    """Where a gate's programs are found, before its set-up has added any."""
    folders = (str(folder) for source in linked for folder in program_folders(source))
    return os.pathsep.join([*folders, minimal_environment(extra_variables).get("PATH", os.defpath)])


def mirror(source: Path, target: Path, user_root: Path, checkout: Path) -> None:
    """A real folder of links, so that what a tool adds stays in the checkout.

    A package manager links a workspace's own packages into the folder; those lead to the checkout's instead.
    """
    target.mkdir(parents=True)
    for child in source.iterdir():
        if child.name in _CACHES:
            continue
        if is_link(child):
            make_link(target / child.name, _moved(child, user_root, checkout))
        elif child.is_dir() and (child.name.startswith("@") or child.name == ".bin"):
            mirror(child, target / child.name, user_root, checkout)
        else:
            make_link(target / child.name, child)


def _moved(link: Path, user_root: Path, checkout: Path) -> Path:
    real = Path(os.path.realpath(link))
    if not real.is_relative_to(user_root):
        return link
    moved = checkout / real.relative_to(user_root)
    installed = "node_modules" in real.relative_to(user_root).parts or any(map(is_virtual_environment, real.parents))
    return link if installed else moved
