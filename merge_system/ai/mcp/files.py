"""Reading and searching the four versions' files. A withheld file is left out before anything looks at its text."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from merge_system.ai.mcp import schemas
from merge_system.ai.mcp.paging import PAGE_CHARACTERS, Data, compact, cut, page, present
from merge_system.ai.mcp.permissions import find_path
from merge_system.ai.mcp.redaction import Redactor, shown_text
from merge_system.analysis.symbols.library import Library
from merge_system.analysis.symbols.source import Source
from merge_system.decide.review import Review
from merge_system.errors import MergeError
from merge_system.git.objects import Entry, Tree
from merge_system.git.repo import decode, encode
from merge_system.syntax.languages import family_of
from merge_system.text.diff import split_lines
from merge_system.text.editing import shown_lines
from merge_system.text.limits import BeyondLimits
from merge_system.text.patterns import Expression, RunawayPattern, check_expressions, matcher

_MAX_LINE = 4000
_MAX_HIT = 240
_MAX_HITS = 1000
_MAX_PARSED_FILES = 300
_KINDS_IN_ORDER = ("definition", "call", "use", "unparsed")


class _Hit(NamedTuple):
    path: str
    line: int
    text: str
    kind: str = ""


class Files:
    def __init__(self, review: Review) -> None:
        self._review, self._plan = review, review.plan
        self._blobs = review.plan.survey.blobs
        self._redactor = Redactor(review.plan, review.result)

    def _tree(self, version: schemas.Version) -> Tree:
        survey = self._plan.survey
        trees = {"base": survey.base, "fork": survey.fork, "upstream": survey.upstream, "result": self._review.result}
        return trees[version]

    def lines(self, asked: schemas.ReadLines) -> Data:
        path = find_path(self._redactor.paths, asked.path)
        if path is None:
            raise MergeError("no version has a file at that path. Give it from the top of the repository.")
        if reason := self._redactor.withheld(path):
            raise MergeError(f"{path} is withheld: {reason}.")
        if asked.conflict:
            return _page_of_lines(self._conflict_text(path, asked), asked)
        entry = self._entry(path, asked.version)
        content = self._blobs.read(entry)
        if entry is None or content is None:
            raise MergeError(f"there is no {asked.version} version of {path} to read.")
        return _page_of_lines(content, asked)

    def _entry(self, path: str, version: schemas.Version) -> Entry | None:
        """A file that was renamed is found under its name in the result too."""
        file = self._plan.files.get(path)
        if file and version != "result":
            entry: Entry | None = getattr(file.change, version)
            return entry or self._tree(version).get(path)
        return self._tree(version).get(path)

    def _conflict_text(self, path: str, asked: schemas.ReadLines) -> bytes:
        question = self._plan.questions.get(path)
        regions = question.draft.regions if question and question.draft else []
        if asked.conflict > len(regions):
            raise MergeError(f"{path} has no conflict {asked.conflict}.")
        region = regions[asked.conflict - 1]
        texts = {"base": region.base, "fork": region.fork, "upstream": region.upstream, "result": region.marked()}
        return texts[asked.version]

    def _readable(self, version: schemas.Version, pattern: str) -> list[str]:
        paths = sorted(self._tree(version))
        if pattern:
            # A name such as `app/[id].tsx` is no pattern for itself.
            named = [path for path in paths if f"{path}/".startswith(pattern.rstrip("/") + "/")]
            paths = named or list(filter(matcher((pattern,)), paths))
        return self._redactor.readable(paths)

    def _contents(self, version: schemas.Version, paths: list[str]) -> Iterator[tuple[str, bytes]]:
        tree = self._tree(version)
        self._blobs.prefetch(tree[path] for path in paths)
        return ((path, self._blobs.content(tree[path])) for path in paths)

    def _is_only_the_bases(self, version: schemas.Version, hit: _Hit) -> bool:
        """Between conflict markers the result also has the base's text, which neither side may have any more."""
        question = self._review.questions.get(hit.path)
        if version != "result" or question is None or question.draft is None:
            return False
        for line in reversed(self._blobs.content(self._review.result[hit.path]).split(b"\n")[: hit.line]):
            if line.startswith((b"<" * 7, b"|" * 7, b"=" * 7, b">" * 7)):
                return line.startswith(b"|")
        return False

    def search(self, asked: schemas.Search) -> Data:
        expression = _expression(asked)
        paths = self._readable(asked.version, asked.paths)
        files = self._contents(asked.version, paths)
        matches = (hit for path, content in files for hit in _matching_lines(path, decode(content), expression))
        matches = (hit for hit in matches if not self._is_only_the_bases(asked.version, hit))
        try:
            hits = list(islice(matches, _MAX_HITS + 1))
        except RunawayPattern:
            raise MergeError("that expression takes too long. Simplify its repeats.") from None
        return {"files_searched": len(paths)} | _page_of_hits(hits, asked.cursor)

    def find_name(self, asked: schemas.FindName) -> Data:
        name, tree = encode(asked.name), self._tree(asked.version)
        word = re.compile(rb"(?<!\w)%b(?!\w)" % re.escape(name))
        paths = [path for path in self._readable(asked.version, asked.paths) if family_of(path)]
        holding = [path for path, text in self._contents(asked.version, paths) if name in text and word.search(text)]
        if len(holding) > _MAX_PARSED_FILES:
            raise MergeError(f"{len(holding)} files have that word. Narrow it with `paths`, or use `search`.")
        library = Library(self._blobs)
        hits = []
        for path in holding:
            lines = self._blobs.content(tree[path]).split(b"\n")
            kinds = _kinds_by_line(library.source(tree, path), name)
            if kinds is None:
                kinds = {number: "unparsed" for number, line in enumerate(lines, 1) if word.search(line)}
            hits += [_Hit(path, number, decode(lines[number - 1]), kind) for number, kind in sorted(kinds.items())]
        hits = [hit for hit in hits if not self._is_only_the_bases(asked.version, hit)]
        hits.sort(key=lambda hit: _KINDS_IN_ORDER.index(hit.kind))
        return _page_of_hits(hits, asked.cursor)


def _page_of_lines(content: bytes, asked: schemas.ReadLines) -> Data:
    lines = split_lines(content)
    wanted = lines[asked.start - 1 : asked.start - 1 + asked.count]
    room = PAGE_CHARACTERS
    shown: list[str] = []
    for line in shown_lines(b"".join(wanted)):
        text = cut(line[asked.column - 1 :], _MAX_LINE) + "\n"
        room -= len(compact(text))
        if room < 0:
            break
        shown.append(text)
    found: Data = {"start": asked.start, "total_lines": len(lines), "text": "".join(shown)}
    next_start = asked.start + len(shown)
    if next_start <= len(lines):
        found["next_start"] = next_start
    return found


def _expression(asked: schemas.Search) -> Expression[str]:
    source = asked.text if asked.regex else re.escape(asked.text)
    try:
        check_expressions((source,), on_bytes=False)
    except ValueError as error:
        raise MergeError(str(error)) from error
    return Expression(source, re.MULTILINE | re.IGNORECASE if asked.ignore_case else re.MULTILINE)


def _matching_lines(path: str, text: str, expression: Expression[str]) -> Iterator[_Hit]:
    """Each line on which a match begins, once."""
    text = text.replace("\r\n", "\n")
    number, counted, end = 1, 0, -1
    for found in expression.find_all(text):
        # An expression such as `^\s*name` also takes in the blank lines above the name.
        at = found.end() - len(found[0].lstrip()) if found[0].strip() else found.start()
        if at <= end or at == len(text):
            continue
        number += text.count("\n", counted, at)
        counted = at
        start = text.rfind("\n", 0, at) + 1
        end = text.find("\n", at)
        if end < 0:
            end = len(text)
        # Of a long line, the part around the match is shown.
        yield _Hit(path, number, text[max(start, at - _MAX_HIT // 2) : end])


def _kinds_by_line(source: Source | None, name: bytes) -> dict[int, str] | None:
    """None for a file that cannot be parsed."""
    if source is None:
        return None
    try:
        nodes = source.occurrences(name)
        kinds = {node.start_point.row + 1: "use" for node in nodes}
        kinds |= {use.line: "call" for node in nodes for use in source.uses_at(node) if use.call}
        return kinds | {definition.line: "definition" for definition in source.definitions(name)}
    except BeyondLimits:
        return None


def _page_of_hits(hits: list[_Hit], cursor: str) -> Data:
    def show(hit: _Hit) -> Data:
        text = shown_text(hit.text.strip(), _MAX_HIT)
        return present(kind=hit.kind, path=shown_text(hit.path), line=hit.line) | {"text": text}

    listed = hits[:_MAX_HITS]
    return page(listed, show, cursor, listed) | present(has_more_than_total=len(hits) > _MAX_HITS)
