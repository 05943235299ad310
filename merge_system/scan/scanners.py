"""Loading the scanners, which are pluggy plug-ins, and calling one at a time."""

import threading
from collections.abc import Collection
from functools import cache
from importlib.metadata import EntryPoint
from typing import Any

import pluggy

from merge_system import plugin
from merge_system.errors import MergeError
from merge_system.system.entry_points import SCANNERS, plugged_in

_JUDGING_HOOKS = ("scan", "vet", "exercise")

_manager = pluggy.PluginManager("merge_system")
_manager.add_hookspecs(plugin)
# No thread may load a scanner while another picks the ones to call.
_lock = threading.RLock()


def load_scanners(only: Collection[str] = ()) -> dict[str, Exception | None]:
    """The names of the scanners, each with the error that kept it from loading. Only those asked for are imported."""
    points = {point.name: point for point in plugged_in(SCANNERS)}
    if not points:
        raise MergeError("no scanner is installed, so nothing could be checked. Install merge with pip.")
    with _lock:
        return {name: _register(point) for name, point in points.items() if name in only or not only}


def built_in_scanners() -> list[str]:
    points = {point.name: point for point in plugged_in(SCANNERS)}
    return [name for name, point in points.items() if point.module.startswith("merge_system.")]


@cache
def _register(point: EntryPoint) -> Exception | None:
    try:
        _manager.register(point.load(), point.name)
        _manager.check_pending()  # a misspelt hook would never be called
        if not any(_implements(point.name, hook) for hook in _JUDGING_HOOKS):
            raise LookupError("it has no `scan` function marked with @hookimpl")
    except Exception as error:
        _manager.unregister(name=point.name)
        return error
    return None


def _implements(name: str, hook: str) -> bool:
    return any(found.plugin_name == name for found in getattr(_manager.hook, hook).get_hookimpls())


def scanners_with(hook: str, only: Collection[str] = ()) -> dict[str, Exception | None]:
    """A scanner that failed to load counts under `scan`, so that it is reported once."""
    found = {}
    for name, error in load_scanners(only).items():
        if _implements(name, hook) or (error and hook == "scan"):
            found[name] = error
    return found


def call_hook(name: str, hook: str, **arguments: object) -> list[Any]:
    """Call `hook` on the scanner `name` alone, so that what it returns or raises can be put down to it."""
    with _lock:
        others = [other for other_name, other in _manager.list_name_plugin() if other_name != name]
        return list(_manager.subset_hook_caller(hook, others)(**arguments))
