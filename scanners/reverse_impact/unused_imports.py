"""An import whose uses each side removed in part, where the language lets it stay."""

import re
from collections.abc import Iterator
from functools import partial

from merge_system.analysis.symbols.index import Index
from merge_system.analysis.symbols.source import Source
from merge_system.git.repo import decode
from merge_system.plugin import BeyondLimits, Finding, Repair, ScanContext, Unchecked
from merge_system.syntax.imports import Import
from merge_system.syntax.languages import symbols_of
from merge_system.text.diff import split_lines, word_set
from merge_system.text.line_edits import removal, with_edits
from merge_system.text.secrets import excerpt


def check_unused_imports(context: ScanContext, index: Index) -> Iterator[Finding | Unchecked]:
    """`index` is the result's. `strict_files.py` has the languages that refuse such an import."""
    for path, change in context.changes.items():
        symbols = symbols_of(path) if change.category == "C" else None
        if symbols is None or symbols.modules.refuses_unused or path in context.undecided:
            continue
        result, fork, upstream = map(context.blobs.content, (context.result.get(path), change.fork, change.upstream))
        kept = set(result.splitlines())
        dropped = _dropped_words(fork, kept) & _dropped_words(upstream, kept)
        source = index.source(path) if dropped else None
        if source is None:
            continue
        try:
            imports = index.imports(source)
        except BeyondLimits as reason:
            yield Unchecked(path, str(reason))
            continue
        for item in imports:
            if item.local not in dropped or not item.module or _is_mentioned(source, item):
                continue
            times = _mentions(result, item.local)
            if all(_mentions(parent, item.local) > times for parent in (fork, upstream)):
                message = f"{excerpt(item.local)} is imported and no longer used"
                fix = partial(remove_import, index, source, item)
                yield Finding(path, message, "warning", item.first_line, f"unused {decode(item.local)}", fix=fix)


def _dropped_words(parent: bytes, kept: set[bytes]) -> set[bytes]:
    return word_set(b"\n".join(set(parent.splitlines()) - kept))


def _mentions(text: bytes, name: bytes) -> int:
    return len(re.findall(rb"(?<![\w$])%b(?![\w$])" % re.escape(name), text))


def _is_mentioned(source: Source, item: Import) -> bool:
    """Strings and comments count, since `__all__` or a doc comment may be what needs the import."""
    others = (line for row, line in enumerate(source.lines, 1) if row not in item.lines)
    return _mentions(b"\n".join(others), item.local) > 0


def remove_import(index: Index, source: Source, item: Import) -> Repair | None:
    """Certain only where the language refuses it. Elsewhere it may have an effect, or serve JSX or a trait's calls."""
    from .repairs.statements import Statement, imports_just  # few merges need a repair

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
