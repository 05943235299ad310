"""Imports run one way, no built-in plug-in imports another, and only `git/` composes git commands."""

import ast
import re
import subprocess
from functools import cache
from importlib.util import resolve_name

from support import ROOT

# A module may import from its own layer and from those before it. The longest name that fits is its layer.
LAYERS = [
    "errors",
    "system",
    "text",
    "git",
    "config",
    "syntax",
    "analysis",
    "plan",
    "gates",
    "plugin",
    "testing",
    "resolve",
    "scan",
    "decide",
    "history",
    "ai",
    "report",
    "pipeline",
    "apply",
    "commands",
    "ai.mcp",
    "onboard",
    "web",
    "cli",
    "__main__",
]
CHECKED_NODES = (ast.Import, ast.ImportFrom, ast.Call, ast.List, ast.BoolOp)
OPEN_TO_SCANNERS = [*LAYERS[: LAYERS.index("plugin") + 1], "scan.account", "scan.fixes", "scan.runner"]


@cache
def nodes_of(path):
    return [node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, CHECKED_NODES)]


def imported_names(path, package):
    for node in nodes_of(path):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def imports(folder):
    """Pairs of a module and a name that it imports from the project, both without `merge_system.`."""
    pairs = []
    for path in sorted((ROOT / folder).rglob("*.py")):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts).removeprefix("merge_system.")
        package = f"merge_system.{module}".rpartition(".")[0]
        for name in imported_names(path, package):
            if name.startswith("merge_system."):
                pairs.append((module, name.removeprefix("merge_system.")))
    assert pairs
    return pairs


def is_within(name, package):
    return f"{name}.".startswith(f"{package}.")


def rank(name):
    layers = [layer for layer in LAYERS if is_within(name, layer)]
    assert layers, f"{name} is in no layer of the core"
    return LAYERS.index(max(layers, key=len))


def test_imports_in_the_core_run_one_way():
    upward = [(module, name) for module, name in imports("merge_system") if rank(name) > rank(module)]
    assert upward == []


def test_parsers_need_only_the_public_api_and_text_helpers():
    for module, name in imports("parsers"):
        assert any(is_within(name, package) for package in ("plugin", "parsers", "text")), module


def test_no_scanner_imports_another():
    for module, name in imports("scanners"):
        own = ".".join(module.split(".")[:2])
        assert any(is_within(name, package) for package in [own, *OPEN_TO_SCANNERS]), f"{module} imports {name}"


def code_outside_git():
    """Each syntax node of the product that is not in `git/`, with its file."""
    for folder in ("merge_system", "scanners", "parsers"):
        for path in sorted((ROOT / folder).rglob("*.py")):
            if not path.is_relative_to(ROOT / "merge_system" / "git"):
                for node in nodes_of(path):
                    yield path.relative_to(ROOT), node


def called_method(node):
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return node.func.attr
    return None


def first_constant(nodes):
    if nodes and isinstance(nodes[0], ast.Constant):
        return nodes[0].value
    return None


def runs_git(node, git_commands):
    """There are no types here, so a call of `Repo`'s is known by its first argument or by its object's name."""
    if isinstance(node, ast.List):
        return first_constant(node.elts) == "git"
    if called_method(node) not in ("start", "call", "run", "text"):
        return False
    if first_constant(node.args) in ("-c", *git_commands):
        return True
    return bool(re.search(r"repo\b", ast.unparse(node.func.value)))


def test_only_the_git_package_composes_git_commands():
    commands = subprocess.run(["git", "--list-cmds=builtins"], capture_output=True, text=True).stdout.split()
    assert "rev-list" in commands
    assert [f"{path}:{node.lineno}" for path, node in code_outside_git() if runs_git(node, commands)] == []


def reads_or_empty(node):
    return isinstance(node, ast.BoolOp) and bool(re.search(r"\bread\(.*\) or b''$", ast.unparse(node)))


def test_only_the_git_package_takes_an_unreadable_file_for_an_empty_one():
    """Others use `git.versions`, or `Blobs.content` for a search."""
    assert [f"{path}:{node.lineno}" for path, node in code_outside_git() if reads_or_empty(node)] == []
