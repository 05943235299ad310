"""The change that probably caused a problem: the one that touched the names in it, in a file that it depends on."""

from collections import Counter
from functools import cache, cached_property

from merge_system.analysis.symbols.declared_names import declared_names
from merge_system.analysis.symbols.graph import ImportGraph
from merge_system.plan.sides import SIDE_NAMES, SIDES, other
from merge_system.plugin import Entry, Finding, GateContext, Problem, Side
from merge_system.syntax.keywords import KEYWORDS
from merge_system.syntax.languages import family_of
from merge_system.text.diff import word_set

from .baseline import VersionLines

_COMMITS_READ = 30


class Causes:
    def __init__(self, context: GateContext, graph: ImportGraph) -> None:
        self._scan = scan = context.scan
        self._known = {(item.path, item.line): item.cause for item in context.found if isinstance(item, Finding)}
        self._sources = {name: VersionLines(scan, getattr(scan, name)) for name in ("result", *SIDES)}
        self._distances = cache(graph.distances_from)
        self._changed_text = cache(self._diff)

    def of(self, problem: Problem, *, is_upstreams: bool) -> str:
        if known := self._known.get((problem.path, problem.line)):
            return known
        result = self._sources["result"]
        change = self._scan.changes.get(problem.path)
        authors = []
        for side in SIDES:
            name = change.name(side) if change else None
            if result.text(problem) in self._sources[side].line_set(name or problem.path):
                authors.append(side)
        if not authors and problem.path in self._scan.result and not is_upstreams:
            return f"probably caused by how {problem.path} was merged, since neither side has this line"
        # A line that worked on its own side was broken by the other.
        suspect = "upstream" if is_upstreams or len(authors) != 1 else other(authors[0])
        clues = word_set(problem.message.encode(errors="replace") + b" " + result.raw(problem)) - KEYWORDS
        return self._blame(suspect, problem.path, clues)

    def _diff(self, old: Entry | None, new: Entry | None) -> bytes:
        before, after = (set(self._scan.blobs.content(entry).split(b"\n")) for entry in (old, new))
        return b"\n".join(sorted(before ^ after))

    @cached_property
    def _changes(self) -> dict[Side, dict[str, tuple[set[bytes], set[bytes]]]]:
        """For each file that a side changed: the words in the changed lines, and the names that those declare."""
        scan = self._scan
        changes = [change for path, change in scan.changes.items() if scan.natures.get(path) == "text"]
        scan.blobs.prefetch(entry for change in changes for entry in change.versions)
        found: dict[Side, dict[str, tuple[set[bytes], set[bytes]]]] = {side: {} for side in SIDES}
        for side in SIDES:
            for change in changes:
                if change.changed_by(side):
                    text = self._diff(change.base, change.entry(side))
                    declared = declared_names(text) if family_of(change.path) else set()
                    found[side][change.path] = word_set(text), declared
        return found

    def _blame(self, side: Side, path: str, clues: set[bytes]) -> str:
        """The file of `side` that is nearest to `path` and has the rarest of the words `clues`, and its commit."""
        changes, distances = self._changes[side], self._distances(path)
        files_with = Counter(word for words, _ in changes.values() for word in words & clues)

        def score(name: str) -> float:
            words, declared = changes[name]
            nearness = 1 / (2 + 2 * distances[name]) if name in distances else 0
            shared = sum((5 if word in declared else 0.5) / files_with[word] for word in words & clues)
            return nearness + shared * (0.1 + nearness)

        culprit = max(changes, key=score, default=None)
        if culprit is None or (score(culprit) < 0.1 and culprit not in distances and len(changes) > 1):
            return ""
        words, declared = changes[culprit]
        names_in_common = declared & clues or words & clues
        names = self._scan.changes[culprit].names
        touches = [touch for made in self._scan.history[side].touches(names).values() for touch in made]
        touches = [touch for touch in touches if len(touch.commit.parents) == 1][:_COMMITS_READ]
        self._scan.blobs.prefetch(entry for touch in touches for entry in touch[1:])

        def relevance(old: Entry | None, new: Entry | None) -> tuple[int, int]:
            text = self._changed_text(old, new)
            return len(declared_names(text) & names_in_common), len(word_set(text) & names_in_common)

        best = max(touches, key=lambda touch: relevance(touch.old, touch.new), default=None)
        by = f", in {best.commit.describe()}" if best else ""
        return f"probably caused by {SIDE_NAMES[side]}'s change to {culprit}{by}"
