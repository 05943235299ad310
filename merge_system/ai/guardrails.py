"""What holds for every model and coding agent: which files it may see, and which of its results may stand."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from merge_system.config.settings import CONFIG_PATH, trust_level
from merge_system.decide.decisions import Plan
from merge_system.decide.route import RoutedFile
from merge_system.git.attributes import read_attributes, with_attribute_files
from merge_system.git.objects import Entry, Tree, diff_trees
from merge_system.git.repo import encode
from merge_system.git.versions import file_versions
from merge_system.plan.file_kinds import Classifier
from merge_system.plan.survey import FileChange
from merge_system.scan.runner import Reported
from merge_system.text.diff import is_binary
from merge_system.text.patterns import matcher
from merge_system.text.quotes import quote_lines
from merge_system.text.secrets import find_secrets

_KEY_FILES = tuple(
    ".env .env.* *.env *.pem *.key id_rsa* id_dsa* id_ecdsa* id_ed25519* .npmrc .pypirc .netrc *.tfvars".split()
)
# The text of these scanners' findings is always from the finding's own file.
_QUOTING_OWN_FILE = ("three_way_diff", "scar_list", "config_retention", "model_output")
_SENSITIVE = "it is security-sensitive"
_SECRET = "it holds what looks like a secret"
_FILE_NAME = re.compile(r"(?<![\w@./+-])[\w@./+-]*\.\w+")
# A quoted word, or what a line sets a key to.
_VALUE = re.compile(rb"""["'`]([^\r\n"'`]{8,200})(?=["'`])|[=:] ?([^\s"'`]{8,200})(?=[ \t]*(?:#|\r?$))""", re.MULTILINE)
_FILES_AT_ONCE = 500


class _Known:
    """What is worked out once for a merge, since a search asks about every file."""

    def __init__(self, plan: Plan) -> None:
        self.config, self._survey = plan.config, plan.survey
        self.reasons: dict[tuple[str, Entry | None], str | None] = {}

    @cached_property
    def classifier(self) -> Classifier:
        """The survey has attributes only for the files on which the sides differ."""
        survey = self._survey
        attributes = survey.attributes
        if any(path.endswith(".gitattributes") for path in survey.fork):
            with with_attribute_files(survey.repo, survey.fork, survey.blobs) as view:
                attributes = {**read_attributes(view, {*survey.fork, *survey.base}), **attributes}
        return Classifier(self.config, attributes, survey.prefix)

    @cached_property
    def renamed_by_both(self) -> Mapping[str, str]:
        """The fork's renames. Where upstream made the same one, the plan does not have the file."""
        return diff_trees(self._survey.repo, self._survey.base_id, self._survey.sides.fork, renames=True).renames


def _known(plan: Plan) -> _Known:
    known = plan.survey.scan_memo.get(_Known)
    if not isinstance(known, _Known) or known.config is not plan.config:
        known = plan.survey.scan_memo[_Known] = _Known(plan)
    return known


def why_withheld(plan: Plan, path: str) -> str | None:
    """Why no model may see or change a file, if that is so."""
    survey = plan.survey
    if file := plan.files.get(path):
        change, nature, sensitive = file.change, file.nature, file.sensitive
    else:
        entry, known = survey.fork.get(path), _known(plan)
        name = known.renamed_by_both.get(path, path) if path in survey.base and entry is None else path
        change = FileChange(path, path, name, name, survey.base.get(path), entry, entry, entry)
        classifier = known.classifier
        nature, sensitive = classifier.natures([change], survey.blobs)[path], classifier.is_sensitive(change)
    if reason := _why_guarded(change, sensitive):
        return reason
    if nature != "text":
        return f"it is a {nature} file"
    versions = file_versions(survey.blobs, change.versions)
    if versions.unreadable or not all(entry.is_file for entry in change.versions if entry):
        return "it is a link, a submodule or too large"
    return why_unfit(versions.inputs())


def is_plain(file: RoutedFile) -> bool:
    return _why_guarded(file.change, file.sensitive) is None


def _why_guarded(change: FileChange, sensitive: bool) -> str | None:
    names = [name.lower() for name in change.names]
    if any(name.startswith(CONFIG_PATH.partition("/")[0] + "/") for name in names):
        return "it is merge's own config"
    if sensitive or any(map(matcher(_KEY_FILES), names)):
        return _SENSITIVE
    return None


def why_unfit(contents: Sequence[bytes]) -> str | None:
    """Why these versions of a file cannot be shown, whatever its name."""
    if any(map(is_binary, contents)):
        return "it is a binary file"
    return _why_secret(dict.fromkeys(contents))


def is_parsed_problem(reported: Reported) -> bool:
    """Whether it is an error or a failed test that a gate's parser read. Why a run broke is told in raw output."""
    if reported.scanner != "gates" or not reported.finding.tags:
        return False
    gate = reported.finding.tags[0].removeprefix("gate:")
    what = reported.finding.key.removeprefix(f"{gate} ")
    return what != "baseline" and not what.startswith("broken ")


def _why_secret(contents: Iterable[bytes]) -> str | None:
    for content in contents:
        for kind, _ in find_secrets(content):
            return f"{_SECRET} ({kind})"
    return None


class Secrecy:
    """Which files and which messages are kept from a model, while the merge stands at `result`."""

    def __init__(self, plan: Plan, result: Tree) -> None:
        self._plan, self._result = plan, result
        self._reasons = _known(plan).reasons

    @cached_property
    def paths(self) -> Mapping[str, list[str]]:
        """Every name in any of the four versions, with the paths in the plan of the files that have had it."""
        survey = self._plan.survey
        paths: dict[str, list[str]] = {path: [] for path in (*survey.base, *survey.fork, *self._result)}
        for path, file in self._plan.files.items():
            for name in file.change.names:
                paths.setdefault(name, []).append(path)
        return paths

    def prefetch(self, paths: Iterable[str]) -> None:
        survey = self._plan.survey
        trees = (survey.base, survey.fork, survey.upstream, self._result)
        unknown = [path for path in paths if (path, self._result.get(path)) not in self._reasons]
        survey.blobs.prefetch(tree.get(path) for path in unknown for tree in trees)

    def readable(self, paths: Sequence[str]) -> list[str]:
        """Those that are not withheld."""
        found: list[str] = []
        for start in range(0, len(paths), _FILES_AT_ONCE):
            batch = paths[start : start + _FILES_AT_ONCE]
            self.prefetch(batch)
            found += [path for path in batch if not self.withheld(path)]
        return found

    def withheld(self, path: str) -> str | None:
        for name in (*self.paths.get(path, ()), path):
            key = (name, self._result.get(name))
            if key not in self._reasons:
                self._reasons[key] = why_withheld(self._plan, name) or self._why_result_is_withheld(name)
            if self._reasons[key]:
                return self._reasons[key]
        return None

    def _why_result_is_withheld(self, path: str) -> str | None:
        """A hand edit may hold more than the three versions do."""
        survey, entry = self._plan.survey, self._result.get(path)
        if entry in (None, survey.fork.get(path)):
            return None
        return why_unfit([survey.blobs.content(entry)])

    def withheld_finding(self, reported: Reported) -> str | None:
        """Why a finding's message may not be passed on. Of a gate's, only a parsed problem may."""
        path, message = reported.finding.path, reported.finding.message
        if not is_parsed_problem(reported):
            return self.withheld_source(reported.scanner, path) or self.withheld_message(message)
        if path and path not in self.paths:
            return "it is in a file that git does not track"
        if path and (reason := self.withheld(path)):
            return reason
        # The cause is our own guess. That it is a lock file, say, is no reason to hold back what the tool said.
        for name in self._named_in(reported.finding.cause):
            if self._is_guarded(name):
                return f"it may quote {name}"
        said = reported.brief
        return self.withheld_message(said) or self._named_in_short(said) or self._quoted_value(said)

    def _is_guarded(self, path: str) -> bool:
        """Whether it is withheld for what it may give away, and not just for its kind."""
        return (self.withheld(path) or "").startswith((_SENSITIVE, _SECRET))

    def _named_in(self, text: str) -> list[str]:
        return [name for name in self.paths if name in text and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)]

    def _named_in_short(self, text: str) -> str | None:
        """Tools print paths from their own folder, or only a file's name."""
        for short in dict.fromkeys(_FILE_NAME.findall(text)):
            short = posixpath.normpath(short).replace("../", "")
            meant = [path for path in self.paths if f"/{path}".endswith(f"/{short}")]
            if meant and all(map(self.withheld, meant)):
                return f"it may quote {meant[0]}"
        return None

    def _quoted_value(self, text: str) -> str | None:
        """A failing test prints the values that it compared, and does not say where they came from."""
        raw, blobs = encode(text), self._plan.survey.blobs
        for value, path in self._guarded_values.items():
            if value not in raw:
                continue
            if not any(value in blobs.content(self._result[name]) for name in self._readable_results):
                return f"it may quote {path}"
        return None

    @cached_property
    def _readable_results(self) -> list[str]:
        return self.readable(list(self._result))

    @cached_property
    def _guarded_values(self) -> dict[bytes, str]:
        """The strings and settings in the guarded files, each with its file."""
        values: dict[bytes, str] = {}
        for path in sorted(self._result.keys() - self._readable_results):
            if self._is_guarded(path):
                content = self._plan.survey.blobs.content(self._result[path])
                values |= dict.fromkeys(map(b"".join, _VALUE.findall(content)), path)
        return values

    def withheld_source(self, scanner: str, path: str) -> str | None:
        """Why nothing that `scanner` says of `path` may be passed on. A command or a crash names no source."""
        if path and (reason := self.withheld(path)):
            return reason
        if scanner == "gates" or not path:
            return "its text could quote any file; a person reads it with `merge status`"
        return None

    def shown_lines(self, lines: Sequence[str], *, scanner: str, path: str, message: str, cause: str) -> list[str]:
        """What may be shown of a finding's lines. A plug-in's may come from another file, which it then names."""
        if not lines or self.withheld_source(scanner, path):
            return []
        if scanner not in _QUOTING_OWN_FILE and self.withheld_message(f"{message}; {cause}"):
            return []
        return quote_lines(lines).shortened()

    def withheld_message(self, text: str) -> str | None:
        """A scanner names the file that it quotes, so a text that names a withheld one is held back whole."""
        for name in self._named_in(text):
            if self.withheld(name):
                return f"it may quote {name}"
        return _why_secret([text.encode(errors="replace")])


def _names(plan: Plan, path: str) -> list[str]:
    return plan.files[path].change.names if path in plan.files else [path]


def is_untrusted(plan: Plan, path: str) -> bool:
    return trust_level(plan.config, _names(plan, path)) == "L1"


def is_too_risky(plan: Plan, path: str) -> bool:
    """A draft of such a file always waits for a person, whatever the trust in its author."""
    file = plan.files.get(path)
    by_risk = file is not None and file.risk >= plan.config.risk.thresholds.human_required
    return by_risk or is_untrusted(plan, path)


def may_apply(plan: Plan, path: str) -> bool:
    """Whether a model's checked result for the file may be committed without a person."""
    return trust_level(plan.config, _names(plan, path)) == "L3" and not is_too_risky(plan, path)
