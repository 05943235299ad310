"""The reader for migrations that are ordered by a number in their path, as in Rails, Flyway, Diesel or goose."""

import re
from collections.abc import Iterator

from merge_system.text.regexes import lazy_regex

from .graph import Claim, Migration

MIGRATION_FOLDER = lazy_regex(r"(?i)migrat(?:e|ions?)\b|(?:^|/)(?:alembic|drizzle|evolutions|changelogs?)(?:/|$)")
_SQL_FOLDER = lazy_regex(r"(?i)(?:^|/)(?:db|database|sql|schemas?|upgrades?|updates)$")
_TEST_FOLDER = lazy_regex(r"(?i)(?:^|/)(?:tests?|testdata|fixtures|examples?|docs?)(?:/|$)")
_PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc")

_FLYWAY = lazy_regex(r"V(\d+(?:[._]\d+)*)__(.*)")
_NUMBERED = lazy_regex(
    r"""(?x) [VvMm]?
    ( (?:19|20)\d\d (?:\d{4})? (?:[_-]\d+)+   # a date in parts, perhaps with a time
    | \d+ (?:\.\d+)* )
    [_.-] (.*)"""
)
_HALVES = lazy_regex(r"^(?:up|down|do|undo)\.|[_.-](?:up|down|rollback|undo|test)$")
# Laravel, TypeORM, Knex and Prisma store a migration's whole name, so they run both of two with one timestamp.
_KNOWN_BY_NAME = lazy_regex(r"\d{4}_\d\d_\d\d_\d{6}_[^/]*\.php$|\d{8}[^/]*(?:\.[cm]?[jt]s|/migration\.sql)$")


def read_numbered(path: str) -> Migration | None:
    """The number is in the file's name, or in that of its folder."""
    folder, _, name = path.rpartition("/")
    if flyway := _FLYWAY.match(name):
        return Migration(path, _name(flyway[2]), tuple(_flyway_claims(folder, flyway[1])))
    found = _NUMBERED.match(name)
    if not found:
        folder, _, name = folder.rpartition("/")
        found = _NUMBERED.match(name)
        if not found or found[2].isdigit():
            return None  # A folder for a release or a month, such as `1.2`, holds many migrations.
    if path.endswith(_PROSE) or not _holds_migrations(folder, path):
        return None

    name = _name(found[2])
    number = f"number {found[1].lstrip('0') or 0}"
    if path.endswith(".rb"):
        # Rails also refuses two migrations with one class name. Those for after a deploy are in the same sequence.
        folder = folder.replace("/post_migrate", "/migrate")
        claims = (Claim(folder, number), Claim(folder, f"name {found[2].removesuffix('.rb')}"))
        return Migration(path, found[0], claims)
    return Migration(path, name, (Claim(folder, number, "warning" if _KNOWN_BY_NAME.search(path) else "veto"),))


def _holds_migrations(folder: str, path: str) -> bool:
    if MIGRATION_FOLDER.search(folder):
        return True
    return path.endswith(".sql") and bool(_SQL_FOLDER.search(folder)) and not _TEST_FOLDER.search(folder)


def _name(rest: str) -> str:
    return _HALVES.sub("", rest.rpartition(".")[0] or rest)


def _flyway_claims(folder: str, version: str) -> Iterator[Claim]:
    """To Flyway, `V1_0` and `V01` are one version. It also reads subfolders, and Java beside SQL."""
    parts = [part.lstrip("0") or "0" for part in re.split(r"[._]", version)]
    while len(parts) > 1 and parts[-1] == "0":
        parts.pop()
    number = f"number {'.'.join(parts)}"
    yield Claim(folder, number)
    if root := re.match(r".*?\bdb/migration(?=/|$)", re.sub(r"/(?:java|kotlin|resources)/", "/", folder)):
        yield Claim(f"{root[0]}/**", number)
