"""Gates to suggest for a JavaScript or TypeScript project, and for the members of its workspace."""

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
_TYPE_CHECK_SCRIPTS = ("typecheck", "type-check", "check-types", "check:types", "lint:types", "tsc")
# In the test script that `npm init` writes.
_NPM_PLACEHOLDER = "no test specified"
_MAX_MEMBERS = 4


def gates(project: Project) -> Iterator[SuggestedGate]:
    package = _NodePackage(project)
    yield from _type_checks(project, package)
    yield from _lint(project, package)
    yield from _tests(project, package)
    if "build" in package.scripts:
        gate = Gate("build-script", f"{package.run} build", stage="build", link=package.link)
        yield SuggestedGate(gate, "a full build is slow.")


class _NodePackage:
    """What `package.json` says. `link` has the folders that a gate needs, and `run` starts a script."""

    def __init__(self, project: Project) -> None:
        self.manifest = project.json("package.json")
        self.scripts = {name: text for name, text in table(self.manifest, "scripts").items() if isinstance(text, str)}
        self.dependencies = {*table(self.manifest, "dependencies"), *table(self.manifest, "devDependencies")}
        self.members = _members(project)
        self.link: tuple[str, ...] = ()
        if self.dependencies or self.members:
            folders = [f"{member}/node_modules" for member in self.members]
            self.link = ("node_modules", *(folder for folder in folders if (project.path / folder).is_dir()))
        # npm runs any manager's scripts. pnpm and yarn may install first, through the link and into the user's folder.
        self.run = "bun run" if project.has("bun.lock", "bun.lockb") else "npm run"

    def script_command(self, tool: str, *names: str) -> str:
        """The command for the first of these scripts that only runs `tool`, once. It has the project's options."""
        plain = re.compile(rf"(?:\w+=\S+ )*{tool}(?!.*(?:[;&|]|--fix|--watch| -w\b|--cache))(?: .*)?")
        for name in names:
            if plain.fullmatch(self.scripts.get(name, "")):
                return f"{self.run} {name}"
        return ""


def _type_checks(project: Project, package: _NodePackage) -> Iterator[SuggestedGate]:
    command = package.script_command("(?:vue-)?tsc", *_TYPE_CHECK_SCRIPTS)
    if command or (project.has("tsconfig.json") and "typescript" in package.dependencies):
        yield SuggestedGate(Gate("tsc", command or _tsc(project, ""), "tsc", link=package.link))
        return
    typed = [member for member in package.members if project.has(f"{member}/tsconfig.json")]
    typed.sort(key=lambda member: -len(project.within(member).files))
    off = "a workspace's packages may need each other built first. Add that as `setup`, and try it."
    for member in typed[:_MAX_MEMBERS]:
        yield SuggestedGate(Gate(f"tsc-{member}", _tsc(project, member), "tsc", link=package.link), off)


def _lint(project: Project, package: _NodePackage) -> Iterator[SuggestedGate]:
    has_config_file = any(name.startswith(("eslint.config.", ".eslintrc")) for name in project.files)
    if "eslint" in package.dependencies and (has_config_file or "eslintConfig" in package.manifest):
        command = package.script_command("eslint", "lint", "lint:js", "eslint") or "eslint ."
        yield SuggestedGate(Gate("eslint", command, "eslint", link=package.link))


def _tests(project: Project, package: _NodePackage) -> Iterator[SuggestedGate]:
    # A gate that runs no test is a veto, so without test files it is suggested off.
    off = "" if any(map(matcher(_TESTS), project.files)) else "no file is named like a test."
    if "vitest" in package.dependencies:
        yield SuggestedGate(Gate("vitest", "vitest run {tests}", "jest", link=package.link, tests=_TESTS), off)
    elif "jest" in package.dependencies:
        script = package.script_command("jest", "test")
        command = f"{script} -- --ci {{tests}}" if script else "jest --ci {tests}"
        yield SuggestedGate(Gate("jest", command, "jest", link=package.link, tests=_TESTS), off)
    elif "test" in package.scripts and _NPM_PLACEHOLDER not in package.scripts["test"]:
        off = "it runs every test, and only its exit status is read, so it must pass on the fork."
        yield SuggestedGate(Gate("test-script", f"{package.run} test", stage="test", link=package.link), off)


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
