"""What holds for every model and coding agent: which files it may see, and which of its results may stand."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from msgspec.structs import replace

from merge_system.config.settings import CONFIG_PATH, trust_level
from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.review import review_plan
from merge_system.decide.route import RoutedFile
from merge_system.git.objects import Edits, Tree
from merge_system.git.trailers import Answer
from merge_system.git.versions import Version, file_versions
from merge_system.plan.file_kinds import Classifier
from merge_system.plan.survey import FileChange
from merge_system.scan.runner import Reported
from merge_system.text.patterns import matcher
from merge_system.text.quotes import quote_lines
from merge_system.text.secrets import find_secrets

_KEY_FILES = tuple(
    ".env .env.* *.env *.pem *.key id_rsa* id_dsa* id_ecdsa* id_ed25519* .npmrc .pypirc .netrc *.tfvars".split()
)
# The text of these scanners' findings is always from the finding's own file.
_QUOTING_OWN_FILE = ("three_way_diff", "scar_list", "config_retention", "model_output")


def why_withheld(plan: Plan, path: str) -> str | None:
    """Why no model may see or change a file, if that is so."""
    survey = plan.survey
    if file := plan.files.get(path):
        change, nature, sensitive = file.change, file.nature, file.sensitive
    else:
        entry = survey.fork.get(path)
        change = FileChange(path, path, path, path, survey.base.get(path), entry, entry, entry)
        classifier = Classifier(plan.config, survey.attributes, survey.prefix)
        nature, sensitive = classifier.natures([change], survey.blobs)[path], classifier.is_sensitive(change)
    if reason := _why_guarded(change, sensitive):
        return reason
    if nature != "text":
        return f"it is a {nature} file"
    versions = file_versions(survey.blobs, change.versions)
    if versions.unreadable or not all(entry.is_file for entry in change.versions if entry):
        return "it is a link, a submodule or too large"
    return _why_secret(versions.inputs())


def is_plain(file: RoutedFile) -> bool:
    return _why_guarded(file.change, file.sensitive) is None


def _why_guarded(change: FileChange, sensitive: bool) -> str | None:
    names = [name.lower() for name in change.names]
    if any(name.startswith(CONFIG_PATH.partition("/")[0] + "/") for name in names):
        return "it is merge's own config"
    if sensitive or any(map(matcher(_KEY_FILES), names)):
        return "it is security-sensitive"
    return None


def _why_secret(contents: Iterable[bytes]) -> str | None:
    for content in contents:
        for kind, _ in find_secrets(content):
            return f"it holds what looks like a secret ({kind})"
    return None


class Secrecy:
    """Which files and which messages are kept from a model, while the merge stands at `result`."""

    def __init__(self, plan: Plan, result: Tree) -> None:
        self._plan, self._result = plan, result
        self._reasons: dict[str, str | None] = {}

    @cached_property
    def _paths(self) -> dict[str, str]:
        """Every name that a file has had, with its path in the plan."""
        paths = {path: path for path in (*self._plan.survey.fork, *self._result)}
        for path, file in self._plan.files.items():
            paths.update(dict.fromkeys(file.change.names, path))
        # One file's old name may be another's path.
        paths.update({path: path for path in self._plan.files})
        return paths

    def prefetch(self, paths: Iterable[str]) -> None:
        survey = self._plan.survey
        trees = (survey.base, survey.fork, survey.upstream, self._result)
        survey.blobs.prefetch(tree.get(path) for path in paths for tree in trees)

    def withheld(self, path: str) -> str | None:
        if path not in self._reasons:
            self._reasons[path] = self._why_withheld(path)
        return self._reasons[path]

    def _why_withheld(self, path: str) -> str | None:
        for name in (self._paths.get(path, path), path):
            if reason := why_withheld(self._plan, name):
                return reason
        # A hand edit may hold more than the three versions do.
        return _why_secret([Version(self._plan.survey.blobs, self._result.get(path)).content])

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
        for name in self._paths:
            if name in text and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) and self.withheld(name):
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


def objections(plan: Plan, decisions: Decisions, edits: Edits) -> dict[str, list[Reported]]:
    """The vetoes against each of a model's `edits`. A veto on no file, such as a crash, counts against all."""
    answers = {path: Answer("edited", source="model") for path in edits.keys() & plan.open_questions(decisions).keys()}
    trial = replace(plan, by_model=frozenset(edits))
    found = defaultdict(list)
    for veto in review_plan(trial, decisions.then(Decisions(answers, edits=dict(edits)))).scan.vetoes:
        for path in edits:
            if veto.finding.path in ("", path, *_names(plan, path)):
                found[path].append(veto)
    return dict(found)
