"""Faults in a merged file that neither parent has: it does not parse, or holds something twice."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.git.objects import Blobs
from merge_system.plan.file_kinds import Nature
from merge_system.plugin import BeyondLimits, Entry, FileChange, Finding, Language, ScanContext, Severity, Unchecked
from merge_system.scan.account.memo import changed_by_both, once_each
from merge_system.scan.fixes.duplicates import remove_second
from merge_system.syntax.languages import checked_as
from merge_system.syntax.tree import Document, accepts
from merge_system.syntax.validity import Duplicate, new_duplicates, parses_as_well
from merge_system.text.diff import is_binary
from merge_system.text.limits import MAX_PARSED_BYTES
from merge_system.text.repeats import bracket_balance, may_repeat
from merge_system.text.secrets import excerpt

from .doubled_blocks import doubled_blocks
from .meanings import has_moved, outdated_translations, undeclared_labels


class _Task(NamedTuple):
    """`entries` are the file's four versions. It is `by_git` if the result is git's own clean merge."""

    path: str
    entries: tuple[Entry | None, ...]
    nature: Nature
    by_git: bool


def check_soundness(context: ScanContext) -> Iterator[Finding | Unchecked]:
    """Every file whose text is new, git's clean merges too."""
    changes = changed_by_both(context) | {file.path: file.change for file in context.reworked}
    tasks = {}
    for path, change in changes.items():
        result = context.result.get(path)
        if result and path not in context.undecided and _is_new_text(context, change, result):
            by_git = not change.conflicted and change.merged == result
            task = _Task(path, (*change.versions, result), context.natures[change.path], by_git)
            tasks[task] = task.entries
    checked = once_each(context, "soundness", partial(_check, context.blobs), tasks, is_slow=True)
    for items in filter(None, checked.values()):
        standing = [item for item in items if isinstance(item, Unchecked) or not has_moved(context, item)]
        yield from _with_common_cause(standing)


def _check(blobs: Blobs, task: _Task) -> list[Finding | Unchecked]:
    return list(_MergedFile(blobs, task).check())


def _is_new_text(context: ScanContext, change: FileChange, result: Entry) -> bool:
    if not result.is_file or result in (change.fork, change.upstream) or not (change.fork or change.upstream):
        return False
    nature = context.natures[change.path]
    return nature == "text" or (nature != "binary" and checked_as(change.path) is not None)


def _with_common_cause(items: Sequence[Finding | Unchecked]) -> Iterator[Finding | Unchecked]:
    """Several repeats in one file are shown together."""
    repeats = [item for item in items if isinstance(item, Finding) and item.key.startswith(("twice ", "block "))]
    for item in items:
        if isinstance(item, Finding) and item in repeats and len(repeats) > 1:
            yield replace(item, cause=f"{item.path} has code twice")
        else:
            yield item


class _MergedFile:
    def __init__(self, blobs: Blobs, task: _Task) -> None:
        self._path, self._nature, self._by_git = task.path, task.nature, task.by_git
        self._texts = list(map(blobs.read, task.entries))
        self._covered: list[range] = []

    def check(self) -> Iterator[Finding | Unchecked]:
        base, fork, upstream, result = self._texts
        if base is None or fork is None or upstream is None or result is None or len(result) > MAX_PARSED_BYTES:
            yield Unchecked(self._path, "the file is too large to look for duplicates and syntax errors")
            return
        if is_binary(result):
            return
        if language := checked_as(self._path):
            try:
                yield from self._check_as(language, base, fork, upstream, result)
            except BeyondLimits as reason:
                # It does not block: the account of its lines still holds.
                yield Unchecked(self._path, str(reason))
        # A machine-made file rightly has many like passages.
        if self._nature == "text":
            texts = (base, fork, upstream, result)
            yield from doubled_blocks(self._path, texts, self._covered, is_clean_merge=self._by_git)

    def _check_as(
        self, language: Language, base: bytes, fork: bytes, upstream: bytes, result: bytes
    ) -> Iterator[Finding]:
        sides = [text for text in (fork, upstream) if text]
        tree = Document(language, result)
        parents = [Document(language, text) for text in sides]
        # To list a file's keys takes no longer than to guess whether it may repeat one.
        may_have_repeats = not self._by_git or not language.has_tree or may_repeat(base, fork, upstream)
        # Parsing is slow. A clean merge of whole lines breaks a grammar only by upsetting its brackets, except in
        # data formats and indented languages, which have a `check` of their own.
        needs_parsing = may_have_repeats or language.check or _unbalanced(result, fork, upstream)
        is_broken = needs_parsing and _is_newly_invalid(tree, parents)

        # Where the real parser accepts the file, what looked like a label is part of a string.
        checks_labels = language.check and language.traits.labels_come_first
        labels = list(undeclared_labels(self._path, language, result, sides))
        if labels and not (checks_labels and accepts(language, result)):
            yield from labels
        elif is_broken:
            yield self._syntax_error(tree, parents)
        if may_have_repeats and not is_broken:
            yield from self._duplicates(tree, parents)
        # Whoever settled a conflict has seen both texts, and may have found that the translation still fits.
        yield from outdated_translations(self._path, language, result, sides, "veto" if self._by_git else "warning")

    def _syntax_error(self, tree: Document, parents: Sequence[Document]) -> Finding:
        message = f"the file is no longer valid {tree.language.name}"
        line = tree.root.first_error_line
        # Where only the real parser objects, it may be to a duplicate, which the tree can name.
        if line is None and (duplicate := next(self._duplicates(tree, parents), None)):
            message, line = f"{message}: {duplicate.message}", duplicate.line
        return Finding(self._path, message, line=line, key="syntax")

    def _duplicates(self, tree: Document, parents: Sequence[Document]) -> Iterator[Finding]:
        """Names that are there twice. Their lines are added to `_covered`."""
        for duplicate in new_duplicates(tree, parents):
            spans = [_lines_of(tree.source, *span) for span in duplicate.spans]
            self._covered += spans
            if not duplicate.is_fault and not duplicate.is_copy:
                continue
            what = " and ".join(map(excerpt, duplicate.names))
            lines = " and ".join(str(span.start) for span in spans[:4])
            message = f"{_describe(duplicate, what)}, on lines {lines}"
            if self._nature in ("lock", "generated"):
                message += f"; make this {self._nature} file again"
            severity: Severity = "veto" if duplicate.is_fault else "warning"
            fix = None
            if len(duplicate.spans) == 2 and duplicate.is_copy and self._nature == "text":
                fix = partial(remove_second, self._path, tree.source, duplicate)
            yield Finding(self._path, message, severity, spans[-1].start, f"twice {what}", fix=fix)


def _lines_of(source: bytes, start: int, end: int) -> range:
    first = source.count(b"\n", 0, start) + 1
    return range(first, first + source.count(b"\n", start, end) + 1)


def _describe(duplicate: Duplicate, what: str) -> str:
    times = len(duplicate.spans)
    if duplicate.number is not None:
        return f"{what} now share the number {duplicate.number}"
    if duplicate.noun == "import":
        return f"{what} is now imported {times} times"
    if duplicate.noun == "name":
        return f"{what} is now defined {times} times"
    return f"the {duplicate.noun} {what} is now there {times} times"


def _is_newly_invalid(tree: Document, parents: Sequence[Document]) -> bool:
    """If the grammar fails on a parent too, its errors in the result say nothing."""
    return not parses_as_well(tree, parents) and all(parses_as_well(parent, ()) for parent in parents)


def _unbalanced(result: bytes, fork: bytes, upstream: bytes) -> bool:
    return bracket_balance(result) not in (bracket_balance(fork), bracket_balance(upstream))
