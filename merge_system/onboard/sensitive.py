"""Paths where a wrong merge costs most, and that the built-in words miss."""

from collections import defaultdict
from collections.abc import Iterator
from posixpath import basename

from merge_system.config.settings import SENSITIVE_WORDS
from merge_system.onboard.project import Project, is_aside, literal_pattern
from merge_system.onboard.suggestions import SensitivePath
from merge_system.plan.file_kinds import path_words

_CI = ".github/workflows/ .github/actions/ .forgejo/workflows/ .circleci/ .buildkite/ .woodpecker/".split()
_CI += ".gitlab-ci.yml Jenkinsfile azure-pipelines.yml".split()
_FOLDERS = {
    name: note
    for note, names in {
        "deployment": "deploy deployment deployments terraform helm k8s kubernetes ansible infra",
        "money": "billing payment payments invoice invoices invoicing",
        "changes to stored data": "migration migrations migrate post_migrate alembic",
        "keys and certificates": "certs certificates signing",
    }.items()
    for name in names.split()
}
_KNOWN = {f"{word}{plural}" for word in SENSITIVE_WORDS for plural in ("", "s")}
_MAX_PLACES = 3
# Under these, "migration" is a feature of the product.
_SCREENS = {"views", "controllers", "components", "pages"}


def suggest_sensitive(project: Project) -> Iterator[SensitivePath]:
    for path in _CI:
        if project.has(path) or path.rstrip("/") in project.folders:
            yield SensitivePath(f"/{path}", "CI, which runs with your secrets")
    for path in project.named("CODEOWNERS"):
        yield SensitivePath(literal_pattern(path), "who must review")
    places = defaultdict(list)
    for folder in sorted(project.folders):
        *above, name = folder.split("/")
        covered = any(part.lower() in _FOLDERS for part in above)
        if "migrat" in name.lower() and _SCREENS.intersection(map(str.lower, above)):
            continue
        if name.lower() in _FOLDERS and not (covered or is_aside(folder) or _KNOWN & path_words(folder)):
            places[basename(folder)].append(folder)
    for name, folders in places.items():
        for pattern in map(literal_pattern, folders) if len(folders) <= _MAX_PLACES else [name]:
            yield SensitivePath(f"{pattern}/", _FOLDERS[name.lower()])
