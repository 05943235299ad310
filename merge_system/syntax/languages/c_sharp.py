"""C#."""

from merge_system.syntax.comment_styles import C_STYLE
from merge_system.syntax.language import Language, built_in_queries
from merge_system.syntax.symbol_rules import Calls, Classes, Modules, Symbols, has_modifier

C_SHARP = Language(
    "c_sharp",
    ["*.cs"],
    "tree_sitter_c_sharp:language",
    built_in_queries("c_sharp"),
    file_type="source",
    comments=C_STYLE,
    symbols=Symbols(
        "c_sharp",
        Modules(scope="global", folder_is_unit=True),
        Classes(implicit_this=True, spread_over_files=True, extensions=True, super_calls=True),
        Calls(typed=True, type_position="before", by_name=True),
        is_public=has_modifier(b"public", b"protected"),
        queries=built_in_queries("symbols/c_sharp"),
    ),
)
