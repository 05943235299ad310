"""How far each changed interface reaches."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from merge_system.analysis.symbols.graph import ImportGraph
from merge_system.analysis.symbols.library import Library
from merge_system.git.objects import Tree
from merge_system.plugin import Reach

from .affected_uses import Edge


def reach(tree: Tree, library: Library, edges: Sequence[Edge]) -> Iterator[Reach]:
    """For each changed interface, the files that use it, and those that use them in turn.

    Only files that use some changed interface count. Following every importer would parse most of the tree.
    """
    users = defaultdict(set)
    for user, home, name in edges:
        users[home, name].add(user)
    uses = {(user, home) for user, home, _ in edges}
    graph = ImportGraph(tree, library, guesses=False, among={user for user, _ in uses}, uses=uses)
    for (home, name), direct in sorted(users.items()):
        further = graph.users_of(direct) - direct - {home}
        yield Reach(home, name.decode(errors="replace"), tuple(sorted(direct)), tuple(sorted(further)))
