"""The built-in languages, each a record in a module here, and those that plug-ins add."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING

from msgspec.structs import replace

from merge_system.errors import MergeError
from merge_system.syntax.file_names import FileNames
from merge_system.syntax.language import Language, Traits
from merge_system.syntax.languages.bash import BASH
from merge_system.syntax.languages.builds import BUILDS
from merge_system.syntax.languages.c import CPP, CUDA, METAL, C
from merge_system.syntax.languages.c_sharp import C_SHARP
from merge_system.syntax.languages.checked import CHECKED
from merge_system.syntax.languages.formats import FORMATS
from merge_system.syntax.languages.go import GO
from merge_system.syntax.languages.javascript import JAVASCRIPT, TSX, TYPESCRIPT, VUE
from merge_system.syntax.languages.jvm import JAVA, KOTLIN
from merge_system.syntax.languages.php import PHP
from merge_system.syntax.languages.python import PYTHON
from merge_system.syntax.languages.ruby import RAILS_SCHEMA, RUBY
from merge_system.syntax.languages.rust import RUST
from merge_system.syntax.languages.swift import SWIFT
from merge_system.syntax.symbol_rules import Symbols

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

_CODE = (PYTHON, JAVASCRIPT, TYPESCRIPT, TSX, VUE, GO, RUST, JAVA, KOTLIN, C, CPP, C_SHARP, RUBY, PHP, SWIFT, BASH)
# `Dockerfile.py` is Python, and `schema.rb` is more than Ruby: of two for one file, the later counts.
BUILT_IN = (*BUILDS, *_CODE, CUDA, METAL, RAILS_SCHEMA, *FORMATS)


@cache
def load_languages() -> Sequence[tuple["EntryPoint", Language | Exception]]:
    """What each plug-in gives, or why it failed to load."""
    from merge_system.system.entry_points import LANGUAGES, plugged_in  # importlib.metadata is slow to import

    return [(point, _load(point)) for point in plugged_in(LANGUAGES)]


def _load(point: "EntryPoint") -> Language | Exception:
    try:
        loaded = point.load()
    except Exception as error:
        return error
    return loaded if isinstance(loaded, Language) else TypeError("its entry point must name a Language")


@cache
def languages() -> Mapping[str, Language]:
    """By name. A later one outranks an earlier one for the same file."""
    found = {language.name: language for language in BUILT_IN}
    for point, loaded in load_languages():
        if isinstance(loaded, Exception):
            raise MergeError(
                f"the language plug-in {point.name} failed to load: {loaded!r}. Fix or remove it."
            ) from loaded
        found[loaded.name] = _completed(loaded, found.get(loaded.name))
    return found


def _completed(language: Language, namesake: Language | None) -> Language:
    """A plug-in that only gives Python another grammar must not switch off the checks of Python code."""
    if namesake is None:
        return language
    return replace(
        language,
        file_type=language.file_type or namesake.file_type,
        comments=language.comments or namesake.comments,
        traits=namesake.traits if language.traits == Traits() else language.traits,
        symbols=language.symbols or namesake.symbols,
        keys=language.keys or namesake.keys,
    )


@cache
def _chooser(for_checks: bool) -> FileNames[Language]:
    ranked = [language for language in reversed(list(languages().values())) if for_checks or language.has_tree]
    if for_checks:
        ranked = [*(language for language in ranked if language not in BUILT_IN), *CHECKED, *reversed(BUILT_IN)]
    return FileNames((pattern, language) for language in ranked for pattern in language.files)


def language_of(path: str) -> Language | None:
    """The language whose syntax tree the resolvers and the account work on."""
    return _choose(path, for_checks=False)


def checked_as(path: str) -> Language | None:
    """The record by which a merged file is checked for syntax and duplicates. It may have no tree."""
    return _choose(path, for_checks=True)


def _choose(path: str, *, for_checks: bool) -> Language | None:
    names = _chooser(for_checks)
    *folders, name = path.split("/")
    found = names.first_match(name)
    if not found and folders and name.endswith(".txt"):
        # As in `requirements/dev.txt`.
        return names.first_match(f"{folders[-1]}/{name}")
    return found


def symbols_of(path: str) -> Symbols | None:
    """None for a file whose names are not followed."""
    name = path[path.rfind("/") + 1 :]
    # This is asked of every file in a tree, and they have few endings.
    language = _language_of_name(f"file.{name.rpartition('.')[2]}") if "." in name else None
    language = language or _language_of_name(name)
    if language is None or language.symbols is None or name in language.symbols.standalone_files:
        return None
    return language.symbols


_language_of_name = cache(language_of)


def family_of(path: str) -> str | None:
    """Languages of one family can call each other."""
    symbols = symbols_of(path)
    return symbols.family if symbols else None
