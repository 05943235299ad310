"""Every parser, scanner and language: where it comes from, and whether it loads."""

from collections.abc import Iterator
from importlib.metadata import EntryPoint

from msgspec import Struct

from merge_system.errors import MergeError
from merge_system.gates.parsers import load_parser
from merge_system.scan.scanners import load_scanners
from merge_system.syntax import languages
from merge_system.syntax.grammar import grammar_of
from merge_system.syntax.language import Language
from merge_system.system.entry_points import PARSERS, SCANNERS, plugged_in

BUILT_IN = "built in"


class Plugin(Struct, frozen=True):
    name: str
    origin: str
    error: str | None = None


def list_plugins() -> dict[str, list[Plugin]]:
    """Of two with one name, only the one in use."""
    groups = {"parsers": _parsers(), "scanners": _scanners(), "languages": _languages()}
    return {kind: list({plugin.name: plugin for plugin in group}.values()) for kind, group in groups.items()}


def _plugin(point: EntryPoint, loaded: object, name: str = "") -> Plugin:
    package = f"{point.dist.name} {point.dist.version}" if point.dist else point.module
    origin = BUILT_IN if point.module.startswith("merge_system.") else package
    return Plugin(name or point.name, origin, _explain(loaded))


def _explain(loaded: object) -> str | None:
    return f"{type(loaded).__name__}: {loaded}" if isinstance(loaded, BaseException) else None


def _parsers() -> Iterator[Plugin]:
    for point in plugged_in(PARSERS):
        try:
            yield _plugin(point, load_parser(point.name))
        except (MergeError, SystemExit) as error:
            yield _plugin(point, error.__cause__ or error)


def _scanners() -> Iterator[Plugin]:
    for point in plugged_in(SCANNERS):
        yield _plugin(point, load_scanners().get(point.name))


def _languages() -> Iterator[Plugin]:
    for language in sorted(languages.BUILT_IN, key=lambda language: language.name):
        yield Plugin(language.name, BUILT_IN, _explain(_grammar_error(language, queries=False)))
    for point, loaded in languages.load_languages():
        if isinstance(loaded, Exception):
            yield _plugin(point, loaded)
        else:
            yield _plugin(point, _grammar_error(loaded, queries=True), loaded.name)


def _grammar_error(language: Language, *, queries: bool) -> Exception | None:
    """A merge loads these on first use, so it would fail halfway. The built-in queries take seconds to compile."""
    try:
        if language.grammar:
            grammar = grammar_of(language)
            if queries:
                _ = grammar.query
    except Exception as error:
        return error
    return None
