"""Faults in a merged file that neither parent has: it does not parse, or holds something twice."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from merge_system.analysis.line_units import IMPORT
from merge_system.git.objects import Blobs
from merge_system.plugin import BeyondLimits, Entry, FileChange, Finding, ScanContext, Unchecked
from merge_system.scan.account.enclosing import enclosing_names, list_around
from merge_system.scan.account.lines import Line, significant_lines
from merge_system.scan.account.memo import once_each
from merge_system.syntax.comments import split_comments
from merge_system.syntax.languages import language_of
from merge_system.syntax.tree import Document
from merge_system.syntax.validity import new_duplicates, parses_as_well
from merge_system.text.diff import is_binary, tokens, word_set
from merge_system.text.limits import MAX_PARSED_BYTES
from merge_system.text.repeats import may_repeat
from merge_system.text.secrets import excerpt

_BLOCK_LINES = 3
_BLOCK_TOKENS = 15
_DECLARES = re.compile(rb"(?:let|var|val|const) |[\w, ]+:?= ")


def check_soundness(context: ScanContext) -> Iterator[Finding | Unchecked]:
    """Every file whose text is new, git's clean merges too."""
    changes = {path: change for path, change in context.changes.items() if change.category == "C"}
    changes |= {file.path: file.change for file in context.reworked}
    files = {
        (path, change, result): result
        for path, change in changes.items()
        if path not in context.undecided and (result := context.result.get(path)) and result.is_file
        if result not in (change.fork, change.upstream)
        and (change.fork or change.upstream)
        and context.natures[change.path] == "text"
    }
    context.blobs.prefetch(entry for _, change, result in files for entry in (*change.versions, result))
    checked = once_each(context, "soundness", lambda file: list(_MergedFile(context.blobs, *file).check()), files)
    for items in checked.values():
        repeats = [item for item in items if isinstance(item, Finding) and item.key != "syntax"]
        for item in items:
            is_one_of_several = len(repeats) > 1 and isinstance(item, Finding) and item in repeats
            yield replace(item, cause=f"{item.path} has code twice") if is_one_of_several else item


class _MergedFile:
    def __init__(self, blobs: Blobs, path: str, change: FileChange, result: Entry) -> None:
        self._path = path
        self._texts = [blobs.read(entry) for entry in (*change.versions, result)]
        self._by_git = not change.conflicted and change.merged == result

    def check(self) -> Iterator[Finding | Unchecked]:
        base, fork, upstream, result = self._texts
        if base is None or fork is None or upstream is None or result is None or len(result) > MAX_PARSED_BYTES:
            yield Unchecked(self._path, "the file is too large to look for duplicates and syntax errors")
            return
        if is_binary(result):
            return
        language = language_of(self._path)
        repeats = not self._by_git or may_repeat(base, fork, upstream)
        covered: list[range] = []
        # Whole lines from a clean merge break a grammar by upsetting its brackets. Data and indentation are frailer.
        if language and (repeats or language.check or _unbalanced(result, fork, upstream)):
            tree = Document(language, result)
            parents = [Document(language, text) for text in (fork, upstream) if text]
            try:
                # A grammar that stumbles over the parents too cannot tell a new fault.
                if not parses_as_well(tree, parents) and all(parses_as_well(parent, ()) for parent in parents):
                    yield Finding(
                        self._path,
                        f"the file is no longer valid {language.name}",
                        line=tree.root.first_error_line,
                        key="syntax",
                    )
                elif repeats:
                    yield from self._duplicates(tree, parents, covered)
            except BeyondLimits as reason:
                # It does not block: the account of its lines still holds.
                yield Unchecked(self._path, str(reason))
        yield from self._doubled_blocks(base, fork, upstream, result, covered)

    def _duplicates(self, tree: Document, parents: Sequence[Document], covered: list[range]) -> Iterator[Finding]:
        for duplicate in new_duplicates(tree, parents):
            nodes = duplicate.nodes
            covered += [range(node.line, node.line + node.text.count(b"\n") + 1) for node in nodes]
            lines = " and ".join(str(node.line) for node in nodes[:4])
            if duplicate.number is None:
                what = excerpt(duplicate.name)
                verb = "imported" if nodes[0].role and nodes[0].role.kind == "import" else "defined"
                message = f"{what} is now {verb} {len(nodes)} times, on lines {lines}"
            else:
                what = " and ".join(excerpt(node.role.name) for node in nodes if node.role)
                message = f"{what} now share the number {duplicate.number}, on lines {lines}"
            if duplicate.is_fault or duplicate.is_copy:
                yield Finding(
                    self._path, message, "veto" if duplicate.is_fault else "warning", nodes[-1].line, f"twice {what}"
                )

    def _doubled_blocks(
        self, base: bytes, fork: bytes, upstream: bytes, result: bytes, covered: Sequence[range]
    ) -> Iterator[Finding]:
        """A passage that each parent has, and that the result has more often than either, in one list of items."""
        counts = [Counter(map(bytes.strip, text.split(b"\n"))) for text in (fork, upstream, result)]
        excess = {
            line
            for line, number in counts[2].items()
            if number > 1
            and number > max(counts[0][line], counts[1][line])
            and line in counts[0]
            and line in counts[1]
            and len(line) > 8
        }
        if not excess:
            return
        ours, theirs, lines, old = (
            significant_lines(split_comments(self._path, text)[0]) for text in (fork, upstream, result, base)
        )
        streams = [_fenced(version) for version in (ours, theirs, lines)]
        copies = [Counter(line.text for line in version) for version in (ours, theirs, old, lines)]
        for first, second in _repeated_runs(lines, {b" ".join(line.split()).removesuffix(b",") for line in excess}):
            passage = b"\n%b\n" % b"\n".join(line.text for line in first)
            shown, where = excerpt(*(line.text for line in first)), f"{first[0].number} and {second[0].number}"
            is_block = len(first) >= _BLOCK_LINES and len(tokens(passage)) >= _BLOCK_TOKENS
            if not is_block and not (_DECLARES.match(first[0].text) and len(tokens(passage)) >= 6):
                if (
                    self._by_git
                    and _moved_by_both(first, copies)
                    and not any(second[0].number in span for span in covered)
                ):
                    message = f"each side moved {shown}, and it is now there twice, on lines {where}"
                    yield Finding(self._path, message, "warning", second[0].number, f"block {shown}")
                continue
            had = [stream.count(_fenced(first)) for stream in streams]
            if not 0 < min(had[:2]) <= max(had[:2]) < had[2] or any(second[0].number in span for span in covered):
                continue
            homes = [list_around(self._path, result, run[0].number) for run in (first, second)]
            # Each side may have its own copy in a function of its own, and then both belong in the result.
            places = [
                (text, next(line.number for line in version if line.text == first[0].text))
                for text, version in ((fork, ours), (upstream, theirs))
            ]
            owners = [enclosing_names(self._path, *place) for place in places] if is_block and had[:2] == [1, 1] else []
            is_together = homes[0] == homes[1] or (owners and owners[0] and owners[0] == owners[1])
            if is_together and (is_block or homes[0][1]):
                message = f"{shown} is there twice, on lines {where}, and once on each side"
                is_long = len(first) >= 2 * _BLOCK_LINES
                certain = is_long or (is_block and had[2] == 2 and language_of(self._path) is not None)
                yield Finding(self._path, message, "veto" if certain else "warning", second[0].number, f"block {shown}")


def _moved_by_both(run: Sequence[Line], copies: Sequence[Counter[bytes]]) -> bool:
    """Whether the fork, upstream and the base each have these lines once, and the result has them twice."""
    is_telling = len(word_set(_fenced(run))) > 1 and not IMPORT.match(run[0].text)
    return is_telling and all([counts[line.text] for counts in copies] == [1, 1, 1, 2] for line in run)


def _fenced(lines: Sequence[Line]) -> bytes:
    """Each line between two breaks of its own, so that a count finds whole lines, and neighbouring copies too."""
    return b"".join(b"\n%b\n" % line.text for line in lines)


def _repeated_runs(lines: Sequence[Line], excess: set[bytes]) -> Iterator[tuple[Sequence[Line], Sequence[Line]]]:
    """Pairs of equal runs of lines, each starting at a line in `excess`."""
    seen: dict[bytes, int] = {}
    index = 0
    while index < len(lines):
        text, size = lines[index].text, 1
        if text in excess and (start := seen.get(text)) is not None:
            while (
                index + size < len(lines)
                and start + size < index
                and lines[start + size].text == lines[index + size].text
            ):
                size += 1
            yield lines[start : start + size], lines[index : index + size]
        seen[text] = index
        index += size


def _unbalanced(result: bytes, *parents: bytes) -> bool:
    balances = [
        [text.count(pair[:1]) - text.count(pair[1:]) for pair in (b"()", b"[]", b"{}")] for text in (result, *parents)
    ]
    return balances[0] not in balances[1:]
