"""C and C++."""

import re

from msgspec.structs import replace

from merge_system.syntax.comment_styles import C_STYLE
from merge_system.syntax.language import Language, Traits, built_in_queries
from merge_system.syntax.symbol_rules import Calls, Classes, Modules, Symbols, is_outside_private_section

_BUILTINS = frozenset(
    "asprintf explicit_bzero getline memmem reallocarray snprintf strcasestr strdup strlcat strlcpy strndup strnlen "
    "strsep vasprintf".split()
)
_MODULES = Modules(
    import_queries=built_in_queries("imports/c"),
    import_hints=(rb"#[ \t]*include",),
    scope="global",
    named_by_path=True,
    headers=(".h", ".hpp", ".hh", ".cuh"),
)


def _as_cpp(metal: bytes) -> bytes:
    """Metal's qualifiers become part of the type's name, as in `device_const_float`."""
    qualifiers = rb"\b(?:kernel|vertex|fragment|device|thread|constant|threadgroup) +(?:const +)?(?=[A-Za-z_])"
    return re.sub(qualifiers, lambda found: found[0].replace(b" ", b"_"), metal)


C = Language(
    "c",
    ["*.c"],
    "tree_sitter_c:language",
    built_in_queries("c"),
    file_type="source",
    comments=C_STYLE,
    traits=Traits(declarations_only=True),
    symbols=Symbols(
        "cpp",
        _MODULES,
        Classes(arrow_access=True),
        Calls(type_position="before", unnamed_parameters=True),
        is_public=is_outside_private_section,
        queries=built_in_queries("symbols/c"),
        builtins=_BUILTINS,
    ),
)
CPP = Language(
    "cpp",
    ["*.cc", "*.cpp", "*.cxx", "*.h", "*.hh", "*.hpp"],
    "tree_sitter_cpp:language",
    built_in_queries("c", "cpp"),
    file_type="source",
    comments=C_STYLE,
    traits=Traits(declarations_only=True),
    symbols=Symbols(
        "cpp",
        _MODULES,
        Classes(implicit_this=True, implicitly_abstract=True, spread_over_files=True, arrow_access=True),
        Calls(typed=True, type_position="before", unnamed_parameters=True),
        is_public=is_outside_private_section,
        queries=built_in_queries("symbols/c", "symbols/cpp"),
        builtins=_BUILTINS,
    ),
)
CUDA = replace(CPP, name="cuda", files=["*.cu", "*.cuh", "*.hip"], grammar="tree_sitter_cuda:language")
METAL = replace(CPP, name="metal", files=["*.metal"], disguise=_as_cpp, symbols=None)
