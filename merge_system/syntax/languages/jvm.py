"""Java and Kotlin."""

from msgspec.structs import replace

from merge_system.syntax.comment_styles import C_STYLE
from merge_system.syntax.language import Language, Traits, built_in_queries
from merge_system.syntax.project_files import ProjectFiles
from merge_system.syntax.symbol_rules import Calls, Classes, Modules, Symbols, has_modifier


def _find_package(files: ProjectFiles, _importer: str, package: str) -> list[str]:
    return files.once(_files_at, package.replace(".", "/"))


def _files_at(files: ProjectFiles, package: str) -> list[str]:
    """A package's files in every source set, or the file of a class whose member is imported."""
    found = []
    for folder in files.folders_ending_in(package):
        found += [path for path in files.in_folder(folder) if path.endswith((".java", ".kt"))]
    return found or [*files.ending_in(f"{package}.java"), *files.ending_in(f"{package}.kt")]


_MODULES = Modules(
    import_queries=built_in_queries("imports/java"),
    import_hints=(rb"import\s",),
    # Kotlin calls these for operators, loops, destructuring and `by`.
    needed_unnamed=rb"\.(?:[gs]et(?:Value)?|provideDelegate|invoke|contains|iterator|compareTo|range(?:To|Until)|"
    rb"(?:plus|minus|times|div|rem)(?:Assign)?|unary(?:Plus|Minus)|inc|dec|not|component\d)\s*$",
    find=_find_package,
    scope="package",
    folder_is_unit=True,
)

JAVA = Language(
    "java",
    ["*.java"],
    "tree_sitter_java:language",
    built_in_queries("java"),
    file_type="source",
    comments=C_STYLE,
    traits=Traits(declarations_only=True),
    symbols=Symbols(
        "java",
        _MODULES,
        Classes(
            implicit_this=True,
            universal_members=(b"clone", b"equals", b"finalize", b"hashCode", b"toString"),
            member_hooks=(b"@Getter", b"@Setter", b"@Data", b"@Builder"),
            super_calls=True,
        ),
        Calls(typed=True, type_position="before"),
        is_public=has_modifier(b"public", b"protected"),
        queries=built_in_queries("symbols/java"),
    ),
)
KOTLIN = Language(
    "kotlin",
    ["*.kt", "*.kts"],
    "tree_sitter_kotlin:language",
    built_in_queries("kotlin"),
    file_type="source",
    comments=C_STYLE,
    symbols=Symbols(
        "java",
        replace(_MODULES, import_queries=built_in_queries("imports/kotlin")),
        Classes(implicit_this=True, extensions=True),
        Calls(typed=True, by_name=True, trailing_lambda=True, awaiting="implicit"),
        queries=built_in_queries("symbols/kotlin"),
    ),
)
