"""Python."""

import builtins

from merge_system.syntax import parsers
from merge_system.syntax.comment_styles import STRING, CommentStyle
from merge_system.syntax.language import Language, Traits, built_in_queries
from merge_system.syntax.project_files import ProjectFiles, closest, folder_of, joined
from merge_system.syntax.symbol_rules import Calls, Classes, Modules, Symbols, has_no_underscore

_BUILTINS = frozenset(dir(builtins))
_LONG_STRING = rb'""".*?"""|' + rb"'''.*?'''"
# A long string that is a statement of its own: a docstring, or code that was switched off.
_DOCSTRING = rb"^(?<![(,=\[+\\{%%\"']\n)(?<![(,=\[+\\{%%\"']\r\n)[ \t]*r?(?>%b)(?=[ \t\r]*$)" % _LONG_STRING


def _find_module(files: ProjectFiles, importer: str, module: str) -> list[str]:
    name = module.lstrip(".").replace(".", "/")
    tails = [f"{name}/__init__.py".lstrip("/"), f"{name}.py", f"{name}.pyi"]
    dots = len(module) - len(module.lstrip("."))
    if dots:
        up = [".."] * (dots - 1)
        return files.first_present(joined(folder_of(importer), *up, tail) for tail in tails)
    found = []
    for tail in tails:
        for path in files.ending_in(tail):
            root = path.removesuffix(tail)
            # A folder is on the import path only if it is no package itself.
            if f"{root}__init__.py" in files:
                continue
            if root in ("", "src/", "lib/") or "/" in tail or importer.startswith(root):
                found.append(path)
    return closest(found, importer)


PYTHON = Language(
    "python",
    ["*.py", "*.pyi"],
    "tree_sitter_python:language",
    built_in_queries("python"),
    inlined=["block"],
    indented=True,
    check=parsers.python,
    file_type="source",
    comments=CommentStyle((rb"\#(?!!)[^\n]*", _DOCSTRING), _LONG_STRING + b"|" + STRING),
    traits=Traits(untyped_signatures=True, docstrings=True, either_quotes=True),
    symbols=Symbols(
        "python",
        Modules(
            import_queries=built_in_queries("imports/python"),
            import_hints=(b"import", rb"patch\(", rb"setattr\(\s*['\"]"),
            needed_unnamed=rb"^\s*(?:from \.+ import|import \w+\.)|noqa",
            find=_find_module,
            separator=b".",
            named_by_path=True,
            folder_stems=("__init__",),
            folder_files=("__init__.py", "conftest.py"),
        ),
        Classes(
            explicit_self=True,
            implicitly_abstract=True,
            member_hooks=(b"__getattr__", b"setattr(", b"__dict__", b"vars(self)"),
        ),
        Calls(by_name=True, bare_parameters=True, star_collects=True, keywords_after_rest=True, awaiting="strict"),
        is_public=has_no_underscore,
        queries=built_in_queries("symbols/python"),
        builtins=_BUILTINS,
    ),
)
