"""PHP."""

from merge_system.syntax.comment_styles import SLASH_STAR, SLASHES, CommentStyle
from merge_system.syntax.language import Language, Traits, built_in_queries
from merge_system.syntax.symbol_rules import Calls, Classes, Modules, Symbols

PHP = Language(
    "php",
    ["*.php"],
    "tree_sitter_php:language_php",
    built_in_queries("php"),
    file_type="source",
    # `#[` starts an attribute.
    comments=CommentStyle((SLASHES, SLASH_STAR, rb"(?<!\S)\#(?![\[!])[^\n]*")),
    traits=Traits(ignores_case=True, strict_imports=True, raw_single_quotes=True, either_quotes=True),
    symbols=Symbols(
        "php",
        Modules(
            import_queries=built_in_queries("imports/php"),
            import_hints=(rb"use\s",),
            scope="global",
            by_namespace=True,
            needed_unnamed=None,
        ),
        Classes(arrow_access=True, member_hooks=(b"__call", b"__get(")),
        Calls(type_position="before", by_name=True),
        queries=built_in_queries("symbols/php"),
    ),
)
