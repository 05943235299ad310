"""The settings in `.merge/config.yaml`. Every one has a default; `config.example.yaml` explains them."""

import os
import re
from pathlib import Path, PurePosixPath
from typing import ClassVar, Literal

from msgspec import Struct
from msgspec.structs import asdict, astuple

from merge_system.config.policy import Level, Policy
from merge_system.config.upstream import Upstream, check_ref_name
from merge_system.errors import MergeError
from merge_system.git.objects import LinkLeavesRepository, read_through_links
from merge_system.git.repo import Repo
from merge_system.git.worktree import is_staged
from merge_system.system.files import name_within
from merge_system.text.names import folded, folders
from merge_system.text.patterns import check_expressions, matcher

CONFIG_PATH = ".merge/config.yaml"


StandingChoice = Literal["fork", "upstream", "fork-file", "upstream-file", "proposal", "keep", "delete", "keep-out"]

Stage = Literal["static", "test", "build", "smoke"]

TEST_PATTERNS = (
    *("test_*.py", "*_test.py", "*_test.go", "*Test.java", "*Test.kt", "*Test.php", "*_spec.rb", "*_test.rb"),
    *(f"*.{kind}.{ending}" for kind in ("test", "spec") for ending in ("[jt]s", "[jt]sx", "[cm][jt]s")),
    *("**/__tests__/**/*.[jt]s", "**/__tests__/**/*.[jt]sx"),
)

SENSITIVE_WORDS = (
    *("auth", "authn", "authz", "oauth", "authenticate", "authentication", "authenticator", "login"),
    *("authorize", "authorization", "authorisation", "permission", "acl", "rbac", "security"),
    *("crypto", "cryptography", "cipher", "encrypt", "encryption", "decrypt", "tls", "ssl", "jwt", "saml"),
    *("secret", "password", "passwd", "credential", "keystore", "csrf"),
)

REPAIR_PATTERNS = (
    r"\b(?:restor(?:e[sd]?|ing)|re-?add(?:s|ed)?|re-?appl(?:y|ie[sd])|re-?introduce[sd]?|revert(?:s|ed)?)\b",
    r"\b(?:(?:bring|brings|brought|put|add|added) back|(?:lost|dropped) (?:in|by|during))\b",
    r"\bcompat(?:ibility)?\b",
    "恢复|还原|回滚|撤销|找回|补回|加回|兼容",
)


class Weights(Struct, frozen=True):
    size: float = 0.15
    conflict_density: float = 0.35
    change_ratio: float = 0.20
    file_type: float = 0.20
    security: float = 0.10

    def __post_init__(self) -> None:
        if min(astuple(self)) < 0 or not abs(sum(astuple(self)) - 1) < 0.001:
            raise ValueError(f"weights must not be negative, and must add up to 1, not {sum(astuple(self)):g}.")


class Thresholds(Struct, frozen=True):
    auto_risky: float = 0.3
    human_required: float = 0.6

    def __post_init__(self) -> None:
        if not 0 <= self.auto_risky <= self.human_required <= 1:
            raise ValueError("thresholds must satisfy 0 <= auto_risky <= human_required <= 1.")


class Risk(Struct, frozen=True):
    weights: Weights = Weights()
    thresholds: Thresholds = Thresholds()


class Paths(Struct, frozen=True):
    """Patterns that add to the built-in ones. `!pattern` takes a path out again."""

    paths: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        matcher(self.paths)


class Sensitive(Paths, frozen=True):
    words: tuple[str, ...] = SENSITIVE_WORDS
    floor: float = 0.8
    ask_upstream_only: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.floor <= 1:
            raise ValueError("floor must be from 0 to 1.")


class Retention(Struct, frozen=True):
    path: str
    lines: tuple[str, ...] = ()
    patterns: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        matcher((self.path,))
        check_expressions(self.patterns)


class StandingAnswer(Struct, frozen=True):
    match: str
    answer: StandingChoice
    reason: str = ""
    keys: tuple[str, ...] = ()
    # Without keys, the answer would hold for the whole file.
    never_empty: ClassVar = ("keys",)

    def __post_init__(self) -> None:
        matcher((self.match,))
        if self.keys and self.answer not in ("fork", "upstream"):
            raise ValueError(f"with keys, the answer is fork or upstream. '{self.answer}' is about a whole file.")
        for key in self.keys:
            if "," in key:
                raise ValueError(f"'{key}' looks like several keys. Write them as a list: [{key}].")
            if not key.strip() or key != key.strip() or key.startswith(("/", "$.")) or key.endswith("."):
                raise ValueError(f"'{key}' is no key. Write its names with dots between them, as in package.version.")


class Rewrite(Struct, frozen=True):
    old: str
    new: str = ""
    regex: bool = False
    paths: tuple[str, ...] = ("*",)

    def __post_init__(self) -> None:
        matcher(self.paths)
        if self.regex:
            check_expressions((self.old,))
        try:
            pattern, new = self.as_expression()
            pattern.sub(new, b"")
        except (re.error, IndexError) as error:
            raise ValueError(
                f"'{self.old}' with '{self.new}' is not a regular expression's rewrite: {error}."
            ) from error

    def as_expression(self) -> tuple[re.Pattern[bytes], bytes]:
        old, new = self.old.encode(), self.new.encode()
        if self.regex:
            return re.compile(old), new
        return re.compile(re.escape(old)), new.replace(b"\\", b"\\\\")


class LockFile(Struct, frozen=True):
    match: str
    command: str
    timeout: int = 600
    env: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        matcher((self.match,))
        if not self.command.strip():
            raise ValueError("the command is empty.")
        if not 0 < self.timeout < 10**6:
            raise ValueError("timeout must be a number of seconds, above 0 and below 1,000,000.")


class Regenerate(LockFile, frozen=True):
    """The command runs in the repository's top folder. Without `sources`, any file may be an input."""

    sources: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        matcher(self.sources)


class Gate(Struct, frozen=True):
    """`env` has names to pass on, or NAME=VALUE. Without a `stage`, the gate has its parser's."""

    name: str
    command: str
    parser: str = "exit_code"
    stage: Stage | None = None
    folder: str = "."
    setup: str = ""
    link: tuple[str, ...] = ()
    env: tuple[str, ...] = ()
    timeout: float = 1800
    report: tuple[str, ...] = ()
    pattern: str = ""
    tests: tuple[str, ...] = TEST_PATTERNS

    def __post_init__(self) -> None:
        matcher(self.tests)
        for path in map(PurePosixPath, (self.folder, *self.link, *self.report)):
            if path.is_absolute() or ".." in path.parts:
                raise ValueError(f"'{path}' must be a relative path that stays inside the repository.")
        for pattern in self.report:
            parts = PurePosixPath(pattern).parts
            if not parts or any("**" in part and part != "**" for part in parts):
                raise ValueError(f"'{pattern}' must name files, with ** only as a whole folder: out/**/*.xml.")
        if any(PurePosixPath(path).parts[:1] in ((), (".git",)) for path in self.link):
            raise ValueError("link takes dependency folders, such as node_modules or .venv.")
        if not 0 < self.timeout < 10**6:
            raise ValueError("timeout must be a number of seconds, above 0 and below 1,000,000.")
        if self.parser.strip().lower() == "regex" and not self.pattern:
            raise ValueError("the regex parser needs a pattern.")
        check_expressions((self.pattern,))


class ModuleRule(Struct, frozen=True):
    """Files that differ only in these extensions are one module, and so is `index` in a folder of that name."""

    extensions: tuple[str, ...]
    index: str = ""

    def __post_init__(self) -> None:
        if not self.extensions or not all(ending.startswith(".") for ending in self.extensions):
            raise ValueError("extensions must list endings with their dot, such as .ts.")


class Shadow(Struct, frozen=True):
    modules: tuple[ModuleRule, ...] = ()


class Customisation(Struct, frozen=True):
    path: str
    name: str = ""
    reason: str = ""

    def __post_init__(self) -> None:
        matcher((self.path,))


class Scars(Struct, frozen=True):
    commit_patterns: tuple[str, ...] = REPAIR_PATTERNS
    markers: tuple[str, ...] = ("@fork-only", "@fork-keep", "FORK-ONLY")
    declared: tuple[Customisation, ...] = ()

    def __post_init__(self) -> None:
        check_expressions(self.commit_patterns)
        # They are joined into one expression, in which a global flag such as (?i) cannot stand.
        check_expressions(tuple(f"(?:{pattern})|" for pattern in self.commit_patterns))


class Roles(Struct, frozen=True):
    """Another model's name for a role. `off` switches the analyst off."""

    executor: str = ""
    analyst: str = ""
    judge: str = ""


class Model(Struct, frozen=True):
    provider: Literal["anthropic", "openai"]
    name: str
    base_url: str = ""
    key_env: str = ""
    roles: Roles = Roles()
    budget: int = 500_000
    max_reply_tokens: int = 8_000
    concurrency: int = 4
    timeout: float = 300

    def __post_init__(self) -> None:
        if self.base_url and not re.match(r"https?://[^/\s]", self.base_url):
            raise ValueError("base_url must start with http:// or https://.")
        if not re.fullmatch(r"\w*", self.key_env):
            raise ValueError("key_env takes the name of an environment variable, never the key itself.")
        if min(self.budget, self.max_reply_tokens, self.concurrency) < 1 or not 0 < self.timeout < 10**6:
            raise ValueError("budget, max_reply_tokens, concurrency and timeout must be above 0.")

    def name_for(self, role: str) -> str:
        return getattr(self.roles, role) or self.name


class AfterMerge(Struct, frozen=True):
    command: str
    timeout: int = 1800
    env: tuple[str, ...] = ()


class Feature(Struct, frozen=True):
    name: str
    paths: tuple[str, ...]

    def __post_init__(self) -> None:
        matcher(self.paths)


class Config(Struct, frozen=True):
    version: Literal[1] = 1
    upstream: str | Upstream | None = None
    risk: Risk = Risk()
    sensitive: Sensitive = Sensitive()
    excluded: Paths = Paths()
    binary: Paths = Paths()
    config_retention: tuple[Retention, ...] = ()
    paths: tuple[StandingAnswer, ...] = ()
    rewrites: tuple[Rewrite, ...] = ()
    lock_files: tuple[LockFile, ...] = ()
    regenerate: tuple[Regenerate, ...] = ()
    scars: Scars = Scars()
    shadow: Shadow = Shadow()
    gates: tuple[Gate, ...] = ()
    model: Model | None = None
    policy: Policy = Policy()
    after_merge: AfterMerge | None = None
    features: tuple[Feature, ...] = ()

    def __post_init__(self) -> None:
        names = [gate.name for gate in self.gates]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two gates are called '{twice[0]}'. Give each its own name.")
        if isinstance(self.upstream, str):
            check_ref_name(self.upstream)

    @property
    def usual_upstream(self) -> Upstream | None:
        return Upstream(self.upstream) if isinstance(self.upstream, str) else self.upstream


class NamedConfig(Config, frozen=True):
    """A config from the file `path`, which `--config` named. Upstream may be able to change that file too."""

    path: str = ""


def standing_rule(config: Config, names: list[str]) -> StandingAnswer | None:
    """The rule for the file as a whole. As in `.gitignore`, the last match wins."""
    has_key_rule = False
    for rule in reversed(_matching_rules(config, names)):
        if rule.keys:
            has_key_rule = True
        elif has_key_rule and rule.answer not in ("fork", "upstream", "proposal", "keep", "delete"):
            return None  # A whole file from one side would undo the later rule.
        else:
            return rule
    return None


def key_rules(config: Config, names: list[str]) -> list[StandingAnswer]:
    """The rules for keys of the file that come after the last one for all of it."""
    rules: list[StandingAnswer] = []
    for rule in _matching_rules(config, names):
        rules = [*rules, rule] if rule.keys else []
    return rules


def _matching_rules(config: Config, names: list[str]) -> list[StandingAnswer]:
    """No rule answers for the config itself."""
    if not config.paths or any(folded(name) in (CONFIG_PATH, *folders(CONFIG_PATH)) for name in names):
        return []
    return [rule for rule in config.paths if any(map(matcher((rule.match,)), names))]


def is_made_by_command(config: Config, path: str) -> bool:
    return any(matcher((rule.match,))(path) for rule in (*config.lock_files, *config.regenerate))


def trust_level(config: Config, names: list[str]) -> Level:
    """The last match wins. A file with several names has the lowest of their levels."""
    rules = map(config.policy.trust_rule, names)
    return min(rule.level if rule else "L2" for rule in rules)


class ConfigSource(Struct, frozen=True):
    """A config as it was written, which a run keeps so that later edits cannot change its rules.

    `named_path` is the absolute path of a file that `--config` named.
    """

    name: str = CONFIG_PATH
    content: bytes = b""
    named_path: str = ""

    def parse(self) -> Config:
        config = self._settings()
        return NamedConfig(**asdict(config), path=self.named_path) if self.named_path else config

    def _settings(self) -> Config:
        if not self.content:
            return Config()
        from merge_system.config.strict_yaml import load  # YAML is slow to import, and most runs have no config

        return load(self.content, Config, self.name)


def find_config(repo: Repo, explicit: Path | None, commit: str | None = None) -> ConfigSource:
    """The named file; else the one in the fork's `commit`; else the one in the working files."""
    if explicit is not None:
        return _named_config(repo, explicit)
    path = repo.cwd / CONFIG_PATH
    if commit is None and _is_being_merged(repo, path, CONFIG_PATH.partition("/")[0]):
        commit = repo.commit("HEAD")
    if commit is not None:
        return ConfigSource(f"{commit[:10]}:{CONFIG_PATH}", _committed_config(repo, commit, CONFIG_PATH) or b"")
    return ConfigSource(CONFIG_PATH, _read(path)) if path.exists() else ConfigSource()


def _named_config(repo: Repo, path: Path) -> ConfigSource:
    content = None
    name = name_within(repo.cwd, path.absolute())
    if name and _is_being_merged(repo, repo.cwd / name, name):
        content = _committed_config(repo, repo.commit("HEAD"), name)
    return ConfigSource(str(path), _read(path) if content is None else content, str(path.absolute()))


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise MergeError(f"cannot read the config {path}: {error.strerror}.") from error


def _committed_config(repo: Repo, commit: str, name: str) -> bytes | None:
    try:
        return read_through_links(repo, commit, name)
    except LinkLeavesRepository as link:
        raise MergeError(
            f"{name} in {commit[:10]} leads out of the repository, to {link.target}. Name the config with --config."
        ) from link


def _is_being_merged(repo: Repo, path: Path, name: str) -> bool:
    """Whether a merge in progress has written `name`, or the file that `path` leads to. It may then be upstream's."""
    if not any((repo.git_dir / marker).exists() for marker in ("MERGE_HEAD", "SQUASH_MSG")):
        return False
    names = [name]
    if (target := Path(os.path.realpath(path))).is_relative_to(repo.cwd):
        names.append(str(target))
    return is_staged(repo, *names)
