"""Paths where a wrong merge costs most, and that the built-in words miss."""

from collections import defaultdict
from collections.abc import Iterator
from posixpath import basename

from merge_system.config.settings import SENSITIVE_WORDS
from merge_system.onboard.project import Project, is_auxiliary, literal_pattern
from merge_system.onboard.suggestions import SensitivePath
from merge_system.plan.file_kinds import path_words

_CI = ".github/workflows/ .github/actions/ .forgejo/workflows/ .circleci/ .buildkite/ .woodpecker/".split()
_CI += ".gitlab-ci.yml Jenkinsfile azure-pipelines.yml".split()
# Folder names, each with the note that the suggestion gets.
_FOLDERS = {
    **dict.fromkeys("deploy deployment deployments terraform helm k8s kubernetes ansible infra".split(), "deployment"),
    **dict.fromkeys("billing payment payments invoice invoices invoicing".split(), "money"),
    **dict.fromkeys("migration migrations migrate post_migrate alembic".split(), "changes to stored data"),
    **dict.fromkeys("certs certificates signing".split(), "keys and certificates"),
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
        if _is_worth_suggesting(folder):
            places[basename(folder)].append(folder)
    for name, folders in places.items():
        # A bare name matches every folder that has it.
        patterns = [name] if len(folders) > _MAX_PLACES else map(literal_pattern, folders)
        for pattern in patterns:
            yield SensitivePath(f"{pattern}/", _FOLDERS[name.lower()])


def _is_worth_suggesting(folder: str) -> bool:
    *above, name = folder.lower().split("/")
    if name not in _FOLDERS or is_auxiliary(folder):
        return False
    if "migrat" in name and _SCREENS.intersection(above):
        return False
    # The suggestion for a folder above it, or a built-in word, may cover it already.
    return not any(part in _FOLDERS for part in above) and not _KNOWN & path_words(folder)
