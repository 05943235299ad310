"""Readers for migrations that name the ones before them. Each takes one folder's files, and returns those it knows."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from merge_system.git.repo import decode
from merge_system.syntax.comments import split_comments
from merge_system.text.regexes import lazy_regex

from .graph import Claim, Migration

_STRING = lazy_regex(r"""["']([^"'\n]+)["']""")
# `("app", "0001_initial")`, or a name alone.
_DEPENDENCY = lazy_regex(r"""(?:["']([\w.]+)["']\s*,\s*)?["']([^"'\n]+)["']\s*,?\s*\)|["']([^"'\n]+)["']""")
_VALUE = r"\[[^\]]*\]|\((?:[^()]|\([^()]*\))*\)|[^\n]*"
_ALEMBIC_ROOT = lazy_regex(r".*?(?:^|/)versions(?=/|$)")


def _assigned(text: str, name: str) -> str | None:
    found = re.search(rf"(?m)^[ \t]*{name}[ \t]*(?::[^=\n]+)?=[ \t]*({_VALUE})", text)
    return found[1] if found else None


def _strings(text: str, name: str) -> tuple[str, ...]:
    return tuple(_STRING.findall(_assigned(text, name) or ""))


def _python_texts(files: Mapping[str, bytes]) -> Iterator[tuple[str, str]]:
    for path, content in files.items():
        if path.endswith(".py"):
            yield path, decode(split_comments(path, content)[0])


def read_alembic(folder: str, files: Mapping[str, bytes]) -> Iterator[Migration]:
    root = _ALEMBIC_ROOT.match(folder)
    chain = root[0] if root else folder
    for path, text in _python_texts(files):
        revision = _strings(text, "revision")
        if len(revision) != 1 or _assigned(text, "down_revision") is None:
            continue
        yield Migration(
            path,
            PurePosixPath(path).stem,
            (Claim(chain, f"revision {revision[0]}"),),
            chain,
            revision[0],
            parents=_strings(text, "down_revision"),
            needs=_strings(text, "depends_on"),
            labels=_strings(text, "branch_labels"),
            remedy="`alembic merge heads` joins them",
        )


def read_django(folder: str, files: Mapping[str, bytes]) -> Iterator[Migration]:
    texts = {}
    for path, text in _python_texts(files):
        is_migration = "migrations.Migration" in text or _assigned(text, "dependencies") is not None
        if is_migration and not PurePosixPath(path).name.startswith(("_", "~")):
            texts[path] = text
    app = _app_label(folder, texts)
    for path, text in texts.items():
        name = PurePosixPath(path).stem
        parents, needs = _django_ids(text, "dependencies", app)
        yield Migration(
            path,
            name,
            chain=folder,
            id=f"{app}.{name}",
            parents=parents,
            children=_django_ids(text, "run_before", app)[0],
            needs=needs,
            replaces=_django_ids(text, "replaces", app)[0],
            remedy="`makemigrations --merge` joins them",
        )


def _django_ids(text: str, attribute: str, app: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The migrations that the attribute lists: those of `app`, and those of other apps."""
    own, others = [], []
    for label, name in _pairs(text, attribute):
        if label in ("", app):
            own.append(f"{app}.{name}")
        else:
            others.append(f"{label}.{name}")
    return tuple(own), tuple(others)


def _pairs(text: str, attribute: str) -> Iterator[tuple[str, str]]:
    for label, name, alone in _DEPENDENCY.findall(_assigned(text, attribute) or ""):
        yield label, name or alone


def _app_label(folder: str, texts: Mapping[str, str]) -> str:
    """An app is named after its folder, unless its migrations call each other by another label."""
    names = {PurePosixPath(path).stem for path in texts}
    named = defaultdict(set)
    for path, text in texts.items():
        for label, name in (*_pairs(text, "dependencies"), *_pairs(text, "replaces")):
            if label and name in names and name != PurePosixPath(path).stem:
                named[label].add(name)
    default = PurePosixPath(folder).parent.name
    if default in named:
        return default
    return max(sorted(named), key=lambda label: len(named[label]), default=default)


def read_drizzle(folder: str, files: Mapping[str, bytes]) -> Iterator[Migration]:
    """Drizzle's snapshots are linked, beside its numbered SQL files."""
    for path, content in files.items():
        own = re.search(rb'"id":\s*"([0-9a-f-]{36})"', content)
        previous = re.search(rb'"prevId":\s*"([0-9a-f-]{36})"', content)
        if own and previous:
            remedy = "generate the fork's again, after upstream's"
            yield Migration(path, path, (), folder, decode(own[1]), (decode(previous[1]),), remedy=remedy)


LINKED_FILES = (".py", "_snapshot.json")
LINKED_READERS = (read_alembic, read_django, read_drizzle)
