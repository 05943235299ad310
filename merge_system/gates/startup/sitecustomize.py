"""Loaded by every Python that a gate starts, so that an editable install leads to the gate's checkout.

It runs in the project's interpreter, which may be old, and must import nothing of merge's.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

_USERS, _CHECKOUT = (Path(os.environ[name]) for name in ("MERGE_USER_TREE", "MERGE_CHECKOUT"))
_HERE = Path(__file__).parent
# Interpreters and their packages may lie inside the user's tree, and are not the code under test.
_INSTALLED = [path for path in (Path(sys.prefix).resolve(), Path(sys.base_prefix).resolve()) if path != _USERS]


def _moved(path: str) -> str:
    real = Path(path).resolve()
    around = (real, *real.parents)
    ours = [folder for folder in (_CHECKOUT, *_INSTALLED) if folder in around and _USERS in folder.parents]
    if _USERS not in around or ours or "site-packages" in real.parts:
        return path
    return str(_CHECKOUT / real.relative_to(_USERS))


class _Redirect:
    """Build back ends have import hooks of their own, which know the user's files by their full path."""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        later = (finder for finder in sys.meta_path[sys.meta_path.index(cls) + 1 :] if hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in later)), None)
        if spec is None or not spec.has_location or not spec.origin or _moved(spec.origin) == spec.origin:
            return spec
        if not Path(_moved(spec.origin)).exists():
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return spec_from_file_location(name, _moved(spec.origin))


def _run_the_projects_own() -> None:
    spec = PathFinder.find_spec("sitecustomize", sys.path)
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


sys.path[:] = [_moved(entry) if entry else entry for entry in sys.path if Path(entry) != _HERE]
sys.meta_path.insert(0, _Redirect)
_run_the_projects_own()
