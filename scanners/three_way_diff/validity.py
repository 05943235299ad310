"""Faults in a merged file that neither parent has: it does not parse, or holds something twice."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from merge_system.git.objects import Blobs
from merge_system.plugin import BeyondLimits, Entry, FileChange, Finding, ScanContext, Unchecked
from merge_system.scan.account.memo import once_each
from merge_system.syntax.languages import language_of
from merge_system.syntax.tree import Document
from merge_system.syntax.validity import new_duplicates, parses_as_well
from merge_system.text.diff import is_binary
from merge_system.text.limits import MAX_PARSED_BYTES
from merge_system.text.repeats import bracket_balance, may_repeat
from merge_system.text.secrets import excerpt

from .doubled_blocks import doubled_blocks


def check_soundness(context: ScanContext) -> Iterator[Finding | Unchecked]:
    """Every file whose text is new, git's clean merges too."""
    changes = {path: change for path, change in context.changes.items() if change.category == "C"}
    changes |= {file.path: file.change for file in context.reworked}
    files = {}
    for path, change in changes.items():
        result = context.result.get(path)
        if result and path not in context.undecided and _is_new_text(context, change, result):
            files[path, change, result] = result
    context.blobs.prefetch(entry for _, change, result in files for entry in (*change.versions, result))
    checked = once_each(context, "soundness", lambda file: list(_MergedFile(context.blobs, *file).check()), files)
    for items in checked.values():
        yield from _with_common_cause(items)


def _is_new_text(context: ScanContext, change: FileChange, result: Entry) -> bool:
    if not result.is_file or result in (change.fork, change.upstream) or not (change.fork or change.upstream):
        return False
    return context.natures[change.path] == "text"


def _with_common_cause(items: Sequence[Finding | Unchecked]) -> Iterator[Finding | Unchecked]:
    """Several repeats in one file are shown together."""
    repeats = [item for item in items if isinstance(item, Finding) and item.key != "syntax"]
    for item in items:
        if isinstance(item, Finding) and item in repeats and len(repeats) > 1:
            yield replace(item, cause=f"{item.path} has code twice")
        else:
            yield item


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
        may_have_repeats = not self._by_git or may_repeat(base, fork, upstream)
        covered: list[range] = []
        # Parsing is slow. A clean merge of whole lines breaks a grammar only by upsetting its brackets, except in
        # data formats and indented languages, which have a `check` of their own.
        if language and (may_have_repeats or language.check or _unbalanced(result, fork, upstream)):
            tree = Document(language, result)
            parents = [Document(language, text) for text in (fork, upstream) if text]
            try:
                if _is_newly_invalid(tree, parents):
                    message = f"the file is no longer valid {language.name}"
                    yield Finding(self._path, message, line=tree.root.first_error_line, key="syntax")
                elif may_have_repeats:
                    yield from self._duplicates(tree, parents, covered)
            except BeyondLimits as reason:
                # It does not block: the account of its lines still holds.
                yield Unchecked(self._path, str(reason))
        yield from doubled_blocks(self._path, (base, fork, upstream, result), covered, is_clean_merge=self._by_git)

    def _duplicates(self, tree: Document, parents: Sequence[Document], covered: list[range]) -> Iterator[Finding]:
        """Definitions that are there twice. Their lines are added to `covered`."""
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


def _is_newly_invalid(tree: Document, parents: Sequence[Document]) -> bool:
    """If the grammar fails on a parent too, its errors in the result say nothing."""
    return not parses_as_well(tree, parents) and all(parses_as_well(parent, ()) for parent in parents)


def _unbalanced(result: bytes, fork: bytes, upstream: bytes) -> bool:
    return bracket_balance(result) not in (bracket_balance(fork), bracket_balance(upstream))
