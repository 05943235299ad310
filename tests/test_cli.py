import ast
from graphlib import TopologicalSorter

from support import ROOT, conflicted

from merge_system.cli import program


def test_the_help_lists_every_command(fork):
    fork.path.mkdir()
    listed = {line.split()[0] for line in fork.spawn("--help").out.splitlines() if line.startswith("  ")}
    assert set(program.commands) <= listed


def test_a_mistyped_command_is_named(fork):
    assert "Did you mean `merge status`?" in conflicted(fork).run("stauts").err


def test_a_terminal_that_lacks_a_character_gets_an_escape(fork):
    result = conflicted(fork, {"old.txt": "old\n"}, theirs={"old.txt": None}).spawn(
        "upstream", PYTHONIOENCODING="iso8859-7"
    )
    assert (result.status, "\\u2192 delete" in result.out) == (1, True)


def test_imports_between_packages_run_one_way():
    needs = {}
    for path in (ROOT / "merge_system").rglob("*.py"):
        package = path.relative_to(ROOT).parts[1].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("merge_system"):
                names = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                needs.setdefault(package, set()).update(set(names) - {package})
    order = list(TopologicalSorter(needs).static_order())
    pipeline = ["git", "plan", "resolve", "scan", "decide", "pipeline", "apply", "commands", "cli"]
    assert sorted(pipeline, key=order.index) == pipeline
