"""Shell scripts."""

from merge_system.syntax.comment_styles import SHELL_STYLE
from merge_system.syntax.imports import file_imports
from merge_system.syntax.language import Language, Traits, built_in_queries
from merge_system.syntax.symbol_rules import Modules, Symbols, has_no_underscore

_SOURCE = rb"""^[ \t]*(?:source|\.)[ \t]+["']?(?:\$\([^\n]*\)/|\$\{?\w+\}?/)?([\w./-]+)"""
_LONG_PIPELINE = rb"\|(?:[^|\n]*+\|\s*+){500}"

BASH = Language(
    "bash",
    ["*.sh", "*.bash"],
    "tree_sitter_bash:language",
    built_in_queries("bash"),
    file_type="source",
    comments=SHELL_STYLE,
    traits=Traits(script=True, raw_single_quotes=True, crashes_grammar=(_LONG_PIPELINE, "a pipeline of 500 commands")),
    symbols=Symbols(
        "bash",
        Modules(read_imports=file_imports(_SOURCE), scope="global"),
        is_public=has_no_underscore,
        queries=built_in_queries("symbols/bash"),
    ),
)
