"""Choosing how to read the versions of a file. All are read in one way, so that their units can be compared."""

from collections.abc import Sequence
from functools import lru_cache

from tree_sitter import Node

from merge_system.analysis.line_units import LineUnit, OutlineUnit
from merge_system.analysis.syntax_units import SyntaxUnit
from merge_system.analysis.units import Text, Unit
from merge_system.syntax.bounds import why_unparsed
from merge_system.syntax.comments import split_comments
from merge_system.syntax.grammar import grammar_of
from merge_system.syntax.language import Language, Part
from merge_system.syntax.languages import language_of, languages
from merge_system.syntax.stamps import without_stamps
from merge_system.text.names import suffix
from merge_system.text.regexes import lazy_regex

_PROSE = frozenset("adoc markdown md mdx rst txt".split())
_MAX_ERROR_BYTES = 200
_BRACES = lazy_regex(rb"[{}]")
_BOM = b"\xef\xbb\xbf"


def read_versions(path: str, versions: Sequence[bytes], *, by_lines: bool = False) -> list[Unit]:
    """Each version's root. Where a grammar cannot follow one version, lines and indentation serve for all."""
    language = None if by_lines or _is_prose(path) else language_of(path)
    # Line ends are layout, and equal units are found fastest where their bytes are equal.
    sources = [version.removeprefix(_BOM).replace(b"\r\n", b"\n") for version in versions]
    if language:
        sources = [without_stamps(language, source) for source in sources]
    roots = _by_syntax(language, sources) if language else None
    return roots or [_by_lines(path, source) for source in sources]


def _by_syntax(language: Language, sources: Sequence[bytes]) -> list[Unit] | None:
    if any(why_unparsed(language, source) for source in sources):
        return None
    roots = []
    for source in sources:
        if (root := _parsed(language.name, source)) is None:
            return None
        roots.append(root)
    return roots


@lru_cache(maxsize=8)
def _parsed(language_name: str, source: bytes) -> Unit | None:
    """The base and the sides are read again for each result that is tried."""
    language = languages()[language_name]
    if language.outline:
        parts = language.outline(source)
        if source.strip() and not parts:
            return None
        return OutlineUnit(Text(source), None, language, Part("file", 0, len(source), None, parts))
    tree = grammar_of(language).parse(source)
    if tree is None or _is_garbled(tree):
        return None
    return SyntaxUnit(Text(source), None, language, [tree])


def _is_garbled(root: Node) -> bool:
    """A macro or a new keyword upsets a line or two, and the tree around it holds. An open bracket upsets it all."""
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        if node.is_missing and node.type in ("}", ")", "end", "#endif"):
            return True
        if node.is_error and (node.end_byte - node.start_byte > _MAX_ERROR_BYTES or _BRACES.search(node.text or b"")):
            return True
        pending += (child for child in node.children if child.has_error)
    return False


def _by_lines(path: str, source: bytes) -> Unit:
    live = split_comments(path, source)[0]
    return LineUnit(Text(live, is_prose=_is_prose(path)), None, 0, 0, len(live))


def _is_prose(path: str) -> bool:
    """Paragraphs are joined and split too freely to be units, so prose is read line by line."""
    if language := language_of(path):
        return language.traits.prose
    return suffix(path) in _PROSE and not path.endswith("CMakeLists.txt")
