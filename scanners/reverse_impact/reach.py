"""How far each changed interface reaches."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from merge_system.plugin import Reach


class User(NamedTuple):
    """A file that uses changed names. Each of `names` comes with the file that has it."""

    path: str
    names: Sequence[tuple[str, bytes]]
    imported_files: Sequence[str]


def reach(users: Sequence[User]) -> Iterator[Reach]:
    """For each changed interface, the files that use it, and those that use them in turn.

    Only files that use some changed interface count. Following every importer would parse most of the tree.
    """
    by_name = defaultdict(set)
    by_file = defaultdict(set)
    for user in users:
        for home, name in user.names:
            by_name[home, name].add(user.path)
            by_file[home].add(user.path)
        for path in user.imported_files:
            by_file[path].add(user.path)
    for (home, name), direct in sorted(by_name.items()):
        further = _with_their_users(direct, by_file) - direct - {home}
        yield Reach(home, name.decode(errors="replace"), tuple(sorted(direct)), tuple(sorted(further)))


def _with_their_users(paths: Set[str], users: Mapping[str, set[str]]) -> set[str]:
    found = set(paths)
    pending = list(paths)
    while pending:
        new = users.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found
