"""What holds for every model and coding agent: which files it may see, and which of its results may stand."""

from collections import defaultdict

from msgspec.structs import replace

from merge_system.config import CONFIG_PATH, trust_level
from merge_system.decide.decisions import Decisions, Plan
from merge_system.git.objects import Edits
from merge_system.patterns import matcher
from merge_system.pipeline import review_plan
from merge_system.plan.nature import Classifier
from merge_system.plan.survey import FileChange
from merge_system.scan.host import Reported
from merge_system.text.secrets import find_secrets
from merge_system.trailers import Answer

_KEY_FILES = (
    ".env",
    ".env.*",
    "*.env",
    "*.pem",
    "*.key",
    "id_rsa*",
    "id_ed25519*",
    ".npmrc",
    ".pypirc",
    ".netrc",
    "*.tfvars",
)


def why_withheld(plan: Plan, path: str) -> str | None:
    """Why no model may see or change a file, if that is so."""
    survey = plan.survey
    if file := plan.files.get(path):
        change, nature, sensitive = file.change, file.nature, file.sensitive
    else:
        entry = survey.fork.get(path)
        change = FileChange(path, path, path, path, survey.base.get(path), entry, entry, entry)
        classifier = Classifier(plan.config, survey.attributes)
        nature, sensitive = classifier.natures([change], survey.blobs)[path], classifier.is_sensitive(change)
    if any(name.lower().startswith(CONFIG_PATH.partition("/")[0] + "/") for name in change.names):
        return "it is merge's own config"
    if sensitive or any(map(matcher(_KEY_FILES), change.names)):
        return "it is security-sensitive"
    if nature != "text":
        return f"it is a {nature} file"
    contents = [survey.blobs.read(entry) for entry in change.versions]
    if None in contents or not all(entry.is_file for entry in change.versions if entry):
        return "it is a link, a submodule or too large"
    kinds = (kind for content in contents for kind, _ in find_secrets(content or b""))
    return f"it holds what looks like a secret ({kind})" if (kind := next(kinds, None)) else None


def told(plan: Plan, message: str) -> str:
    """What a model may hear of a finding. One in an open file may quote a withheld one, such as for a signature."""
    named = (path for path, file in plan.files.items() if any(name in message for name in file.change.names))
    if any(find_secrets(message.encode(errors="replace"))) or any(why_withheld(plan, path) for path in named):
        return "the result does not fit something that may not be shown to a model"
    return message


def _names(plan: Plan, path: str) -> list[str]:
    return plan.files[path].change.names if path in plan.files else [path]


def is_too_risky(plan: Plan, path: str) -> bool:
    """For such a file a model gives a recommendation at most, whatever the trust in it."""
    file = plan.files.get(path)
    by_risk = file is not None and file.risk >= plan.config.risk.thresholds.human_required
    return by_risk or trust_level(plan.config, _names(plan, path)) == "L1"


def may_apply(plan: Plan, path: str) -> bool:
    """Whether a model's checked result for the file may be committed without a person."""
    return trust_level(plan.config, _names(plan, path)) == "L3" and not is_too_risky(plan, path)


def objections(plan: Plan, decisions: Decisions, edits: Edits) -> dict[str, list[Reported]]:
    """The vetoes against each of a model's `edits`. A veto on no file, such as a crash, counts against all."""
    answers = {path: Answer("edited", source="model") for path in edits.keys() & plan.open_questions(decisions).keys()}
    trial = replace(plan, by_model=frozenset(edits), scans={})
    found = defaultdict(list)
    for veto in review_plan(trial, decisions.then(Decisions(answers, edits=dict(edits)))).scan.vetoes:
        for path in edits:
            if veto.finding.path in ("", path, *_names(plan, path)):
                found[path].append(veto)
    return dict(found)
