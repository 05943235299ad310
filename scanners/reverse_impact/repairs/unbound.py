"""Uses of a name that the file no longer binds, because the other side dropped its import or renamed a variable."""

from merge_system.analysis.symbols.captures import text_of
from merge_system.analysis.symbols.lookup import Absent
from merge_system.analysis.symbols.uses import Use
from merge_system.git.repo import decode
from merge_system.plan.file_kinds import is_manifest
from merge_system.plugin import Repair, ScanContext
from merge_system.syntax.imports import Import
from merge_system.text.diff import matches, split_lines, tokens, word_set
from merge_system.text.spans import Splice, spliced

from ..compatibility import check_import
from ..file_pair import FilePair
from ..misfit import StaleUse
from .evidence import lines_follow, replacement_in
from .imports import destination, joined_to_list
from .renaming import bare_uses, describe_rename, has_unread_use, renames
from .statements import Statement, imports_just
from .successors import Successors


def bind_again(pair: FilePair, successors: Successors, stale: StaleUse) -> Repair | None:
    uses = (use for use in pair.source.uses(stale.name, {stale.line}) if not use.is_member)
    use = next(uses, None)
    own_use = pair.own_use(use) if use else None
    if use is None or own_use is None or pair.after.resolve(pair.source, use) is not Absent.MISSING:
        return None
    if pair.own.local_bindings(own_use.node):
        return _follow_variable(pair, use, own_use)
    items = [item for item in pair.before.index.imports(pair.own) if item.local == stale.name and item.module]
    if len(items) != 1:
        return None
    if check_import(pair, items[0]):
        return _follow_import(pair, successors, items[0])
    return _restore_import(pair, successors, items[0])


def _follow_variable(pair: FilePair, use: Use, own_use: Use) -> Repair | None:
    """The line that bound the name now binds a new one, and is otherwise as it was."""
    source, name = pair.source, use.name
    functions, own_functions = (
        list(source.forms.around(use.node, "function")),
        list(pair.own.forms.around(own_use.node, "function")),
    )
    if not functions or not own_functions:
        return None
    function = functions[-1].node
    old_text, new_text = text_of(own_functions[-1].node), text_of(function)
    binding = tokens(pair.own.lines[pair.own.local_bindings(own_use.node)[-1].name.start_point.row])
    lines = source.lines[function.start_point.row : use.line]
    # In `a = b.a()`, a new name for the method too would give another value.
    alike = [line for line in map(tokens, lines) if line.count(name) == binding.count(name) - 1]
    names = {replacement_in(binding, line, name) or b"" for line in alike} - {b""} - word_set(old_text)
    if len(names) != 1:
        return None
    new = names.pop()
    unbound = [
        node for node in bare_uses(source, name, ()) if function.start_byte <= node.start_byte < function.end_byte
    ]
    if any(len(list(source.uses_at(node))) > 1 for node in unbound):
        return None  # `{ a }` is a key too.
    content = spliced(source.content, [Splice(*node.byte_range, new) for node in unbound])
    return Repair(describe_rename(name, new), {source.path: content}, lines_follow(old_text, new_text, name, new))


def _follow_import(pair: FilePair, successors: Successors, item: Import) -> Repair | None:
    """The other side imports the same thing under its new name."""
    source, imports = pair.source, pair.after.index.imports(pair.source)
    found = destination(pair, successors, item)
    if found is None:
        return None
    new = next((other for other in imports if (other.module, other.name) == (found.item.module, found.item.name)), None)
    splices = renames(source, bare_uses(source, item.local, imports), new.local) if new else None
    if new is None or splices is None:
        return None
    is_certain = found.is_certain and not has_unread_use(source, item.local)
    return Repair(describe_rename(item.local, new.local), {source.path: spliced(source.content, splices)}, is_certain)


def _restore_import(pair: FilePair, successors: Successors, item: Import) -> Repair | None:
    """The other side removed the import with its own last use of it."""
    source = pair.source
    statement = Statement(pair.own, pair.before.index.imports(pair.own), item)
    entry, alone = statement.entry(item), statement.with_only(item)
    splice = joined_to_list(pair, item.module, entry, statement.text) if entry else None
    if splice is None and alone:
        offset = _place_of(pair, item)
        splice = Splice(offset, offset, alone)
    if splice is None:
        return None
    content = spliced(source.content, [splice])
    if not imports_just(source, content, [item, *pair.after.index.imports(source)]):
        return None
    is_certain = not _was_given_up(successors.context, item) and not _was_replaced(pair, item.local)
    return Repair(f"import `{decode(item.local)}` again", {source.path: content}, is_certain)


def _place_of(pair: FilePair, item: Import) -> int:
    """The offset after the nearest line above the import that the result still has."""
    lines = split_lines(pair.source.content)
    place = matches(split_lines(pair.own.content), lines)
    row = next((place[index] + 1 for index in range(item.first_line - 2, -1, -1) if index in place), 0)
    return sum(map(len, lines[:row]))


def _was_given_up(context: ScanContext, item: Import) -> bool:
    """Whether a manifest has lost a word of the module's name, as when the project no longer depends on it."""
    words = word_set(item.module)
    for path, change in context.changes.items():
        if is_manifest(path):
            old, new = (word_set(context.blobs.content(entry)) for entry in (change.base, context.result.get(path)))
            if words & (old - new):
                return True
    return False


def _was_replaced(pair: FilePair, name: bytes) -> bool:
    """Whether the file's other uses went over to another name, which the stale one may be meant to do too."""
    new_lines = [tokens(line) for line in set(pair.source.lines).difference(pair.own.lines)]
    for line in pair.own.lines:
        is_gone = name in line and not pair.source.has_line(line)
        if is_gone and any(replacement_in(tokens(line), other, name) for other in new_lines):
            return True
    return False
