"""Swift."""

from merge_system.syntax.comment_styles import C_STYLE
from merge_system.syntax.language import Language, built_in_queries
from merge_system.syntax.symbol_rules import Calls, Classes, Modules, Symbols, has_modifier

SWIFT = Language(
    "swift",
    ["*.swift"],
    "tree_sitter_swift:language",
    built_in_queries("swift"),
    inlined=["statements"],
    file_type="source",
    argument_lists=("arguments", "argument_list", "call_suffix"),
    comments=C_STYLE,
    symbols=Symbols(
        "swift",
        Modules(scope="global", folder_is_unit=True),
        Classes(implicit_this=True, spread_over_files=True),
        Calls(typed=True, by_name=True, inline_parameters=True, trailing_lambda=True),
        is_public=has_modifier(b"public", b"open"),
        queries=built_in_queries("symbols/swift"),
    ),
)
