"""Which of a result's problems another version already has, though lines have moved and files been renamed."""

import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Literal

from merge_system.git.objects import Tree
from merge_system.plugin import Problem, ScanContext
from merge_system.text.diff import hunks, matches, similarity, word_set

Earlier = Literal["fork", "upstream", "base"]

# What differs from run to run, or with a line's place.
_INCIDENTAL = re.compile(
    r"\b0x[0-9a-f]{4,}|(?<=line )\d+|(?<=\w)(?::\d+){1,2}\b|(?<=\w)\(\d+,\d+\)"
    + f"|{re.escape(tempfile.gettempdir())}[/\\\\]\\S+"
)
_PATH = re.compile(r"[\w@./+-]+\.\w+")
_LOOK_BACK = 2000
# Such blocks look alike in every function, and code is wrapped in them without becoming other code.
_CONTROL = re.compile(rb"(?:if|elif|else|for|while|do|loop|try|except|catch|finally|with|switch|match|case|default)\b")


def renames(context: ScanContext, version: Earlier) -> dict[str, str]:
    """From each name that `version` has for a file to the result's."""
    named = ((getattr(change, f"{version}_path"), change) for change in context.changes.values())
    moved = ((old, next(filter(context.result.__contains__, change.names), old)) for old, change in named if old)
    return {old: new for old, new in moved if old != new}


def in_new_names(text: str, renamed: Mapping[str, str], folder: str = ".") -> str:
    """Tools print paths from the gate's folder."""
    if not renamed:
        return text
    start = f"{folder.strip('/').removeprefix('./')}/"

    def rename(found: re.Match[str]) -> str:
        return renamed.get(found[0]) or renamed.get(start + found[0], found[0]).removeprefix(start)

    return _PATH.sub(rename, text)


def wording(problem: Problem) -> str:
    return problem.test or f"{problem.is_warning:d} {problem.code} {_INCIDENTAL.sub('', problem.message)}"


class VersionLines:
    """The lines of one version's files, without regard to spacing."""

    def __init__(self, context: ScanContext, tree: Tree) -> None:
        self._read = cache(lambda path: (context.blobs.read(tree.get(path)) or b"").split(b"\n"))
        self.lines = cache(lambda path: [b"".join(line.split()) for line in self._read(path)])
        self.line_set = cache(lambda path: Counter(self.lines(path)))

    def raw(self, problem: Problem) -> bytes:
        return b"".join(self._read(problem.path)[problem.line - 1 : problem.line]) if problem.line else b""

    def text(self, problem: Problem) -> bytes:
        return b"".join(self.raw(problem).split())

    def headings(self, problem: Problem) -> tuple[bytes, ...]:
        """The lines that open the function, the class and whatever else holds the problem, innermost first."""
        depth, end = _depth(self.raw(problem)), (problem.line or 1) - 1
        found = []
        for line in reversed(self._read(problem.path)[max(0, end - _LOOK_BACK) : end]):
            if not depth:
                break
            if line.strip()[:1].isalpha() and _depth(line) < depth:
                depth = _depth(line)
                found += [] if _CONTROL.match(line.lstrip()) else [b"".join(line.split())]
        return tuple(found)

    def neighbours(self, problem: Problem) -> tuple[bytes, ...]:
        """The first line of its body, or else the lines on either side."""
        lines, number = self._read(problem.path), problem.line or 1
        above, below = (next(filter(bytes.strip, part), b"") for part in (lines[: number - 1][::-1], lines[number:]))
        near = (below,) if _depth(below) > _depth(self.raw(problem)) else (above, below)
        return tuple(b"".join(line.split()) for line in near)


def _depth(line: bytes) -> int:
    return len(line) - len(line.lstrip())


class Baseline:
    def __init__(self, context: ScanContext, version: Earlier, folder: str) -> None:
        self._context, self._tree = context, getattr(context, version)
        self._before, self._after = VersionLines(context, self._tree), VersionLines(context, context.result)
        self._renamed, self._folder = renames(context, version), folder
        self._kept = cache(lambda old, new: matches(self._before.lines(old), self._after.lines(new)))
        self._hunks = cache(lambda old, new: hunks(self._before.lines(old), self._after.lines(new)))

    def renamed(self, text: str) -> str:
        return in_new_names(text, self._renamed, self._folder)

    def new_among(self, earlier: Sequence[Problem], problems: Sequence[Problem]) -> list[Problem]:
        """Each earlier problem accounts for at most one of `problems`."""
        trees = (self._tree, self._context.result)
        self._context.blobs.prefetch(tree.get(item.path) for tree in trees for item in (*earlier, *problems))
        old, new = list(earlier), list(problems)
        # From the surest sign that two problems are one, to the least sure.
        ways: list[tuple[Callable[[Problem], Iterable[object]], Callable[[Problem], Iterable[object]]]] = [
            (lambda item: [self._where_the_line_went(item)], lambda item: [item.test or (item.path, item.line)]),
            (self._old_looks, self._new_looks),
            (self._where_it_was_edited, lambda item: [(item.path, item.line)]),
        ]
        for old_places, new_places in ways:
            waiting = defaultdict(list)
            for number, item in enumerate(new):
                for place in new_places(item):
                    waiting[wording(item), place].append(number)
            matched, left = set[int](), []
            for item in old if new else ():
                words = self.renamed(wording(item))
                twins = (number for place in old_places(item) for number in waiting.get((words, place), ()))
                if (twin := next((number for number in twins if number not in matched), None)) is None:
                    left.append(item)
                else:
                    matched.add(twin)
            old, new = left, [item for number, item in enumerate(new) if number not in matched]
        return new

    def _path(self, old: Problem) -> str:
        return self._renamed.get(old.path, old.path)

    def _where_the_line_went(self, old: Problem) -> object:
        if old.test:
            return self.renamed(old.test)
        if not old.line or self._tree.get(old.path) == self._context.result.get(self._path(old)):
            return self._path(old), old.line
        return self._in_its_block(old, self._kept(old.path, self._path(old)).get(old.line - 1))

    def _old_looks(self, old: Problem) -> Iterator[object]:
        """Code may move within its file, or to another. A generated file, which the tree lacks, has no text."""
        path = self._path(old)
        yield from _looks(self._before, old, path)
        if path not in self._context.result and (text := self._before.text(old)):
            yield "anywhere", text, self._before.headings(old)

    def _new_looks(self, new: Problem) -> Iterator[object]:
        yield from _looks(self._after, new, new.path)
        yield "anywhere", self._after.text(new), self._after.headings(new)

    def _where_it_was_edited(self, old: Problem) -> Iterator[object]:
        """The likest line, then those that a formatter may have split it into or joined it with."""
        path, line = self._path(old), (old.line or 0) - 1
        lines, text, words = self._after.lines(path), self._before.text(old), word_set(self._before.raw(old))
        for hunk in self._hunks(old.path, path):
            if hunk.old_start <= line < hunk.old_end and hunk.new_start < hunk.new_end:
                places = range(hunk.new_start, hunk.new_end)
                yield self._in_its_block(old, max(places, key=lambda place: similarity(text, lines[place])))
                for place in places:
                    own = word_set(self._after.raw(Problem("", path, place + 1)))
                    if own and words and (own <= words or words <= own):
                        yield self._in_its_block(old, place)

    def _in_its_block(self, old: Problem, index: int | None) -> object:
        """A diff may pair a line that was fixed with its twin in another function. A heading may have been edited."""
        if index is None:
            return None
        path = self._path(old)
        left = set(self._before.headings(old)) - set(self._after.headings(Problem("", path, index + 1)))
        before, after = self._before.line_set(old.path), self._after.line_set(path)
        return (path, index + 1) if all(after[heading] < before[heading] for heading in left) else None


def _looks(source: VersionLines, item: Problem, path: str) -> Iterator[object]:
    """A line at the top level, such as an import, has twins in many files: there its neighbours must vouch for it."""
    if not (text := source.text(item)):
        yield path
    elif headings := source.headings(item):
        yield text, headings
    else:
        yield path, text
        yield text, "near", source.neighbours(item)
