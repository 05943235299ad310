"""An import whose uses each side removed in part, where the language lets it stay."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from merge_system.analysis.symbols.index import Index
from merge_system.analysis.symbols.source import Source
from merge_system.git.repo import decode
from merge_system.plugin import BeyondLimits, Finding, Repair, Unchecked
from merge_system.syntax.imports import Import
from merge_system.syntax.languages import symbols_of
from merge_system.text.diff import split_lines, word_set
from merge_system.text.line_edits import removal, with_edits
from merge_system.text.secrets import excerpt

from .trees import Trees


def check_unused_imports(trees: Trees) -> Iterator[Finding | Unchecked]:
    """`strict_files.py` has the languages that refuse such an import."""
    context = trees.context
    keys = {}
    for path in trees.changed_by_both:
        symbols = symbols_of(path)
        if symbols and not symbols.modules.refuses_unused and path not in context.undecided:
            keys[path] = ("unused imports", path)
    for path, unused in trees.outcomes.of_each(keys, partial(_unused_imports, trees), trees.prefetch).items():
        if isinstance(unused, Unchecked):
            yield unused
            continue
        for item in unused:
            message = f"{excerpt(item.local)} is imported and no longer used"
            fix = partial(remove_import, trees.result, path, item)
            yield Finding(path, message, "warning", item.first_line, f"unused {decode(item.local)}", fix=fix)


def _unused_imports(trees: Trees, path: str) -> list[Import] | Unchecked:
    source, change = trees.result.source(path), trees.context.changes[path]
    if source is None:
        return []
    parents = [trees.context.blobs.content(entry) for entry in (change.fork, change.upstream)]
    kept = set(source.content.splitlines())
    dropped = _dropped_words(parents[0], kept) & _dropped_words(parents[1], kept)
    try:
        imports = trees.result.imports(source) if dropped else []
    except BeyondLimits as reason:
        return Unchecked(path, str(reason))
    unused = [item for item in imports if item.local in dropped and item.module and not _is_mentioned(source, item)]
    return [item for item in unused if _is_rarer(item.local, source.content, parents)]


def _is_rarer(name: bytes, result: bytes, parents: Sequence[bytes]) -> bool:
    times = _mentions(result, name)
    return all(_mentions(parent, name) > times for parent in parents)


def _dropped_words(parent: bytes, kept: set[bytes]) -> set[bytes]:
    return word_set(b"\n".join(set(parent.splitlines()) - kept))


def _mentions(text: bytes, name: bytes) -> int:
    return len(re.findall(rb"(?<![\w$])%b(?![\w$])" % re.escape(name), text))


def _is_mentioned(source: Source, item: Import) -> bool:
    """Strings and comments count, since `__all__` or a doc comment may be what needs the import."""
    if source.symbols.imports_extensions and b"$" + item.local in source.content:
        # A string template.
        return True
    others = (line for row, line in enumerate(source.lines, 1) if row not in item.lines)
    return _mentions(b"\n".join(others), item.local) > 0


def remove_import(index: Index, path: str, item: Import) -> Repair | None:
    """Certain only where the language refuses it. Elsewhere it may have an effect, or serve JSX or a trait's calls."""
    from .repairs.statements import Statement, imports_just  # few merges need a repair

    source = index.source(path)
    assert source is not None
    imports = index.imports(source)
    statement = Statement(source, imports, item)
    if len(statement.items) == 1:
        lines = split_lines(source.content)
        content = with_edits(source.content, [removal(lines, item.first_line - 1, item.last_line)])
    elif rest := statement.without(item):
        content = source.content[: statement.start] + rest + source.content[statement.end :]
    else:
        return None
    if not imports_just(source, content, [other for other in imports if other != item]):
        return None
    description = f"remove the import of `{decode(item.name or item.module)}`"
    return Repair(description, {source.path: content}, is_certain=source.modules.refuses_unused)
