"""Shell scripts."""

import re

from merge_system.syntax.comment_styles import SHELL_STYLE
from merge_system.syntax.language import Language, Traits, built_in_queries
from merge_system.syntax.project_files import ProjectFiles, find_by_path
from merge_system.syntax.symbol_rules import Modules, Symbols, has_no_underscore

_LONG_PIPELINE = rb"\|(?:[^|\n]*+\|\s*+){500}"


def _find_script(files: ProjectFiles, importer: str, script: str) -> list[str]:
    """A variable or a command at the start, as in `$(dirname "$0")/lib.sh`, stands for some folder."""
    return find_by_path(files, importer, re.sub(r'^(?:\$\(.*\)|\$\{.*\}|\$\w+)"?/', "", script))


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
        Modules(
            import_queries=built_in_queries("imports/bash"),
            import_hints=(rb"source\s", rb"(?<!\w)\.[ \t]"),
            find=_find_script,
            scope="global",
        ),
        is_public=has_no_underscore,
        queries=built_in_queries("symbols/bash"),
    ),
)
