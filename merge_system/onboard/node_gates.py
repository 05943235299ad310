"""Gates for a JavaScript or TypeScript project, and for the members of its workspace."""

import re
import shlex
from collections.abc import Iterator
from posixpath import dirname

from merge_system.config.settings import TEST_PATTERNS, Gate
from merge_system.onboard.project import Project, table
from merge_system.onboard.suggestions import SuggestedGate
from merge_system.text.patterns import matcher

MANIFESTS = ("package.json",)
LOCKS = ("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb")

_TESTS = tuple(pattern for pattern in TEST_PATTERNS if "[jt]s" in pattern)
_MAX_MEMBERS = 4


def gates(project: Project) -> Iterator[SuggestedGate]:
    manifest = project.json("package.json")
    scripts = {name: text for name, text in table(manifest, "scripts").items() if isinstance(text, str)}
    packages = _packages(project)
    members = _members(project)
    installed = (f"{member}/node_modules" for member in members if (project.path / member / "node_modules").is_dir())
    link = ("node_modules", *installed) if packages or members else ()
    # npm runs any manager's scripts. pnpm and yarn may install first, through the link and into the user's folder.
    run = "bun run" if project.has("bun.lock", "bun.lockb") else "npm run"

    def script(tool: str, *names: str) -> str:
        """A script that runs only this tool, to its end, knows the project's options."""
        plain = re.compile(rf"(?:\w+=\S+ )*{tool}(?!.*(?:[;&|]|--fix|--watch| -w\b|--cache))(?: .*)?")
        return next((f"{run} {name}" for name in names if plain.fullmatch(scripts.get(name, ""))), "")

    typecheck = script("(?:vue-)?tsc", "typecheck", "type-check", "check-types", "check:types", "lint:types", "tsc")
    if typecheck or (project.has("tsconfig.json") and "typescript" in packages):
        yield SuggestedGate(Gate("tsc", typecheck or _tsc(project, ""), "tsc", link=link))
    else:
        typed = [member for member in members if project.has(f"{member}/tsconfig.json")]
        off = "a workspace's packages may need each other built first. Add that as `setup`, and try it."
        for member in sorted(typed, key=lambda member: -len(project.within(member).files))[:_MAX_MEMBERS]:
            yield SuggestedGate(Gate(f"tsc-{member}", _tsc(project, member), "tsc", link=link), off)
    configured = any(name.startswith(("eslint.config.", ".eslintrc")) for name in project.files)
    if "eslint" in packages and (configured or "eslintConfig" in manifest):
        command = script("eslint", "lint", "lint:js", "eslint") or "eslint ."
        yield SuggestedGate(Gate("eslint", command, "eslint", link=link))
    # A run of no tests is a veto.
    untested = "" if any(map(matcher(_TESTS), project.files)) else "no file is named like a test."
    if "vitest" in packages:
        yield SuggestedGate(Gate("vitest", "vitest run {tests}", "jest", link=link, tests=_TESTS), untested)
    elif "jest" in packages:
        own = script("jest", "test")
        command = f"{own} -- --ci {{tests}}" if own else "jest --ci {tests}"
        yield SuggestedGate(Gate("jest", command, "jest", link=link, tests=_TESTS), untested)
    elif "no test specified" not in scripts.get("test", "no test specified"):
        off = "it runs every test, and only its exit status is read, so it must pass on the fork."
        yield SuggestedGate(Gate("test-script", f"{run} test", stage="test", link=link), off)
    if "build" in scripts:
        yield SuggestedGate(Gate("build-script", f"{run} build", stage="build", link=link), "a full build is slow.")


def _packages(project: Project) -> set[str]:
    manifest = project.json("package.json")
    return {*table(manifest, "dependencies"), *table(manifest, "devDependencies")}


def _members(project: Project) -> list[str]:
    if not project.has("pnpm-workspace.yaml") and "workspaces" not in project.json("package.json"):
        return []
    return [folder for folder in map(dirname, project.named("package.json")) if folder and folder.isprintable()]


def _tsc(project: Project, member: str) -> str:
    config = f"{member}/tsconfig.json".lstrip("/")
    target = f" {shlex.quote(f'./{member}')}" if member else ""
    # Without --build, a config that only refers to others checks nothing and passes.
    if '"references"' in project.text(config):
        return f"tsc --build --force{target}"
    return f"tsc --noEmit --project{target}" if member else "tsc --noEmit"
