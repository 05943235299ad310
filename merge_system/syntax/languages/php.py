"""PHP."""

from merge_system.syntax.comment_styles import SLASH_STAR, SLASHES, CommentStyle
from merge_system.syntax.imports import path_imports, without_module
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
    traits=Traits(ignores_case=True, imported_names=without_module, strict_imports=True, raw_single_quotes=True),
    symbols=Symbols(
        "php",
        Modules(
            read_imports=path_imports(rb"^use\s+(?:function\s+|const\s+)?\\?([^;]+);", b"\\"),
            scope="global",
            by_namespace=True,
        ),
        Classes(arrow_access=True),
        Calls(type_position="before", by_name=True),
        queries=built_in_queries("symbols/php"),
    ),
)
