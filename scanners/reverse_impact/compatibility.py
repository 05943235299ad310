"""Whether one import or use that fitted on its own side still fits in the result."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from merge_system.analysis.symbols.captures import text_of
from merge_system.analysis.symbols.declarations import declared_by
from merge_system.analysis.symbols.definitions import Definition
from merge_system.analysis.symbols.index import callables
from merge_system.analysis.symbols.lookup import Absent, Module, definitions_in
from merge_system.analysis.symbols.signatures import Arguments, misfit, shifted
from merge_system.analysis.symbols.source import Source
from merge_system.analysis.symbols.uses import Use
from merge_system.plugin import Severity
from merge_system.syntax.imports import ALL, Import
from merge_system.text.secrets import excerpt

from .file_pair import FilePair
from .misfit import Misfit
from .shapes import result_types, severity_of, type_words

_LOST_ALIAS = "imports a module by a name that no longer leads to it"
_NO_ALIAS = "the settings that map import names to files have changed"
_TAKES_VALUE = re.compile(r"statement$|assignment|declarat|binary|condition|parenthesized")
_CALLABLE_TYPE = re.compile(rb"(?i)call|func|fn|handler|hook|listener|action|->|=>|any")


def check_import(pair: FilePair, item: Import) -> Misfit | None:
    before, after = pair.before.index, pair.after.index
    new = after.imported(pair.source, item)
    if not isinstance(new, Absent) or item.optional:
        return None
    old = before.imported(pair.own, item)
    if isinstance(old, Absent):
        return None
    line = item.first_line
    module = before.module(pair.own, item.module)
    if isinstance(module, Module) and isinstance(after.module(pair.source, item.module), Absent):
        if module.files[0] in after.files:
            severity: Severity = "warning" if _may_still_resolve(pair, item) else "veto"
            return Misfit(line, item.module, _LOST_ALIAS, severity=severity, home=module.files[0], change=_NO_ALIAS)
        return Misfit(line, item.module, "imports a module that is gone", home=module.files[0])
    if new is not Absent.MISSING or item.name is None or item.name == ALL:
        return None
    problem = f"imports a name that {excerpt(item.module)} no longer has"
    if isinstance(old, Module):
        return Misfit(line, item.name, problem, home=old.files[0])
    home = after.source(old[0].source.path)
    if isinstance(module, Module) and old[0].source.path not in module.files and home and home.definitions(old[0].name):
        # It is still defined, and the module no longer passes it on.
        return Misfit(line, item.name, problem, home=module.files[0])
    return Misfit(line, item.name, problem, old[0])


def _may_still_resolve(pair: FilePair, item: Import) -> bool:
    """A bundler may know an alias that the tsconfig lacks. In Go, only a `require` or a `replace` can stand in."""
    modules = pair.source.modules
    if modules.scope != "folder":
        return True
    files = pair.after.index.files
    words = {word for path in files.named(*modules.settings_files) for word in files.read(path).split()}
    name = item.module.decode(errors="replace")
    return any(f"{name}/".startswith(f"{word}/") for word in words)


def check_use(pair: FilePair, use: Use) -> Misfit | None:
    if not use.is_member and pair.source.local_bindings(use.node):
        return None
    new = pair.after.resolve(pair.source, use)
    # Nothing can be said of most uses, and the side's version need not be parsed for them.
    if new is Absent.UNKNOWN:
        return None
    own_use = pair.own_use(use)
    if own_use is None:
        return _check_rewritten_call(pair, use)
    if new is Absent.MISSING and (pair.source.is_guarded(use.node) or _needs_no_declaration(pair, use)):
        return None
    if not use.is_member and new is Absent.MISSING and _was_bound_in_file(pair, own_use):
        problem = "uses a name that this file no longer declares or imports"
        return Misfit(use.line, use.name, problem, home=pair.source.path)
    old = definitions_in(pair.before.resolve(pair.own, own_use))
    if not old:
        return None
    pair.reached.add((old[0].source.path, use.name))
    if new is Absent.MISSING:
        if _may_be_supplied(pair, old[0]):
            return None
        return Misfit(use.line, use.name, "uses a name that is gone from there", old[0])
    return _check_fit(pair, use, old, definitions_in(new))


def _check_fit(pair: FilePair, use: Use, old: Sequence[Definition], now: Sequence[Definition]) -> Misfit | None:
    if changed := _check_access(pair, use, old, now) or _check_kind(pair, use, old, now):
        return changed
    if use.arguments is None:
        return None
    return _check_call(pair, use, use.arguments, callables(old), callables(now))


def _check_rewritten_call(pair: FilePair, use: Use) -> Misfit | None:
    """Its arguments may have been adapted, so only those that no overload takes are a fault."""
    if use.arguments is None:
        return None
    new = callables(definitions_in(pair.after.resolve(pair.source, use)))
    arguments = _with_all_results(pair, use, use.arguments)
    if not new or _fitting(arguments, new):
        return None
    own_use = pair.own_call_before_rewrite(use)
    if own_use is None or own_use.arguments is None:
        return None
    fitted = _fitting(own_use.arguments, callables(definitions_in(pair.before.resolve(pair.own, own_use))))
    if not fitted or fitted[0].interface == new[0].interface:
        return None
    was, now = fitted[0], new[0]
    problem = misfit(arguments, now.parameters or (), was.parameters or ())
    return Misfit(use.line, use.name, problem, was, now, severity_of(was, now)) if problem else None


def _needs_no_declaration(pair: FilePair, use: Use) -> bool:
    """Whether the name is built in. The other side shows that, if it dropped the import and goes on using the name."""
    if use.is_member:
        return False
    if use.name.decode(errors="replace") in pair.source.symbols.builtins:
        return True
    for node in pair.source.occurrences(use.name):
        if _is_bound_in_script(pair.source, node):
            return True
        if node.start_point.row + 1 in pair.rows or pair.source.local_bindings(node):
            continue
        if any(not other.is_member for other in pair.source.uses_at(node)):
            return True
    return False


def _is_bound_in_script(source: Source, name: Node) -> bool:
    """As in a loop at the top of a file, where a variable is neither a function's nor a definition for others."""
    declared = declared_by(source.forms, name)
    return declared is not None and not any(source.forms.around(declared.form.node, "function", "class", "locals"))


def _was_bound_in_file(pair: FilePair, own_use: Use) -> bool:
    """Whether the side had the name from a local variable, or from an import that the result lacks."""
    was_imported = any(item.local == own_use.name for item in pair.before.index.imports(pair.own))
    is_imported = any(item.local == own_use.name for item in pair.after.index.imports(pair.source))
    if was_imported and not is_imported:
        return True
    return bool(pair.own.local_bindings(own_use.node))


def _may_be_supplied(pair: FilePair, old: Definition) -> bool:
    """In Rust a trait may now supply a method, and in Kotlin an extension may supply any member."""
    home = pair.after.index.source(old.source.path)
    if home and old.source.modules.headers and _may_come_from_macro(old, home):
        return True
    if not old.owner or not old.source.classes.extensions or "enumerator" in old.flags:
        return False
    namesakes = pair.after.index.everywhere(pair.source, old.name)
    if old.function:
        return any(namesake.function for namesake in namesakes)
    return any(not namesake.owner and not namesake.function for namesake in namesakes)


def _may_come_from_macro(old: Definition, home: Source) -> bool:
    """A new C macro pastes names together, or a new call of one at the top level is given the name."""
    if home.content.count(b"##") > old.source.content.count(b"##"):
        return True
    call = re.compile(rb"[A-Z_]++\(.*\b%b\b" % re.escape(old.name))
    return any(map(call.match, home.lines_not_in(old.source)))


def _check_access(pair: FilePair, use: Use, old: Sequence[Definition], new: Sequence[Definition]) -> Misfit | None:
    if not new or any(found.is_hidden for found in old) or not all(found.is_hidden for found in new):
        return None
    home, child_folder = new[0].source.path, pair.source.modules.child_folder
    if home == pair.source.path or (child_folder and pair.source.path.startswith(child_folder(home))):
        return None
    return Misfit(use.line, use.name, "uses a name that is now private", old[0], new[0])


def _check_kind(pair: FilePair, use: Use, old: Sequence[Definition], new: Sequence[Definition]) -> Misfit | None:
    """A field that became a method, or the reverse."""
    if not new or not old[0].owner or pair.source.calls.implicit_calls:
        return None
    if use.arguments is None:
        fields = [definition for definition in old if _is_plain_data(definition)]
        if fields and all(definition.function is definition.form for definition in new):
            return Misfit(use.line, use.name, "uses it as a field, and it is now a method", fields[0], new[0])
        return None
    if callables(old) and all(map(_is_plain_data, new)):
        return Misfit(use.line, use.name, "calls it, and it is now a field", callables(old)[0], new[0])
    return None


def _is_plain_data(member: Definition) -> bool:
    """Whether it is known not to be a function."""
    if member.function or member.is_class or "enumerator" in member.flags:
        return False
    owner = member.source.class_around(member.node)
    if owner and "accessors" in owner.flags:
        # Each field of a Java record is a method too.
        return False
    if "accessor" in member.flags:
        return not _CALLABLE_TYPE.search(text_of(member.form.part("type")))
    if member.stated_type:
        return not _CALLABLE_TYPE.search(member.stated_type)
    return bool(re.match(rb"[-\d\"'\[{]|(?i:true|false)\b", text_of(member.declared.part("value"))))


def _check_call(
    pair: FilePair, use: Use, arguments: Arguments, old: Sequence[Definition], new: Sequence[Definition]
) -> Misfit | None:
    """`old` and `new` are the overloads before and after the merge."""
    fitted = _fitting(arguments, old)
    if not fitted or not new:
        return None
    arguments = _with_all_results(pair, use, arguments)
    fitting = _fitting(arguments, new)
    if any(before.interface == after.interface for before in fitted for after in fitting):
        return None
    was, now = fitted[0], (fitting or new)[0]
    old_parameters, new_parameters = was.parameters or (), now.parameters or ()
    problem = misfit(arguments, new_parameters, old_parameters)
    if not problem and len(fitted) == len(fitting) == 1:
        problem = shifted(arguments, old_parameters, new_parameters) or _result_misfit(pair, use, was, now)
    if problem:
        return Misfit(use.line, use.name, problem, was, now, severity_of(was, now))
    if _uses_result(use) and _has_other_result_type(was, now):
        return Misfit(use.line, use.name, "uses a result whose type has changed", was, now, "warning")
    return None


def _with_all_results(pair: FilePair, use: Use, arguments: Arguments) -> Arguments:
    """In Go's `f(g())`, each result of `g` is an argument."""
    listed = use.call.part("arguments") if use.call else None
    if listed is None or arguments.positional != 1 or not pair.source.calls.multiple_results:
        return arguments
    inner = pair.source.forms.of(listed.named_child(0), "call")
    callees = callables(pair.after.callee(pair.source, inner)) if inner else ()
    return arguments._replace(positional=len(result_types(callees[0]))) if callees else arguments


def _passes_all_results(pair: FilePair, call: Node, results: int) -> bool:
    """Whether the call is the only argument of a function that takes as many."""
    listed = call.parent
    outer = pair.source.forms.holder(listed, "arguments", "call") if listed and listed.named_child_count == 1 else None
    callees = callables(pair.after.callee(pair.source, outer)) if outer else None
    return callees is not None and (not callees or bool(_fitting(Arguments(results, frozenset()), callees)))


def _result_misfit(pair: FilePair, use: Use, was: Definition, now: Definition) -> str:
    """Why the code around the call cannot take its new result, or nothing."""
    if use.call is None or use.call.node.parent is None:
        return ""
    if problem := _awaiting_misfit(pair.source.calls.awaiting, use.call.node.parent, was, now):
        return problem
    had, has = len(result_types(was)), len(result_types(now))
    if not pair.source.calls.multiple_results or had == has or _passes_all_results(pair, use.call.node, has):
        return ""
    taker = pair.source.forms.holder(use.call.node, "value", "variable", "assignment")
    if taker and len(taker.parts("value")) == 1 and len(taker.parts("name")) != had:
        # The side has seen to it already.
        return ""
    return f"takes {had} of its results, and it has {has}" if _uses_result(use) else ""


def _awaiting_misfit(awaiting: str, outer: Node, was: Definition, now: Definition) -> str:
    """`outer` is the node around the call."""
    if was.is_async == now.is_async or awaiting == "implicit":
        return ""
    is_awaited = "await" in outer.type or text_of(outer).startswith(b"await")
    if was.is_async:
        return "awaits it, and it is no longer async" if is_awaited and awaiting == "strict" else ""
    # Passing the result on, or chaining to it, may be meant for a promise.
    needs_value = _TAKES_VALUE.search(outer.type) and outer.type != "return_statement"
    return "does not await it, and it is now async" if needs_value and not is_awaited else ""


def check_by_name_alone(pair: FilePair, use: Use, changed: Sequence[Definition]) -> Misfit | None:
    """For a call on a receiver of unknown type: a guess, and only for a name that few would share."""
    is_distinctive = len(use.name) >= 8 and re.search(rb"[a-z][A-Z]|\w_\w", use.name)
    if not is_distinctive or use.arguments is None or not use.is_member:
        return None
    fitted = _fitting(use.arguments, [old for old in changed if old.owner])
    if not fitted or pair.after.resolve(pair.source, use) is not Absent.UNKNOWN:
        return None
    remaining = pair.after.index.everywhere(pair.source, use.name)
    if _fitting(use.arguments, remaining) or any(definition.parameters is None for definition in remaining):
        return None
    now = remaining[0] if remaining else None
    problem = misfit(use.arguments, now.parameters or ()) if now else "uses a name that is gone"
    return Misfit(use.line, use.name, f"may mean it, and {problem}", fitted[0], now, "warning")


def _fitting(arguments: Arguments, definitions: Sequence[Definition]) -> list[Definition]:
    return [found for found in definitions if found.parameters is not None and not misfit(arguments, found.parameters)]


def _uses_result(use: Use) -> bool:
    outer = use.call.node.parent if use.call else None
    return outer is not None and "statement" not in outer.type


def _has_other_result_type(was: Definition, now: Definition) -> bool:
    """False where either states none. Another number of results is a fault of its own."""
    old, new = ([type_words(result) for result in result_types(function)] for function in (was, now))
    return len(old) == len(new) and old != new
