"""Calls that pass an argument by the name of a parameter that the other side renamed."""

import re
from collections.abc import Iterator

from merge_system.analysis.symbols.captures import text_of
from merge_system.analysis.symbols.definitions import Definition
from merge_system.analysis.symbols.uses import Use
from merge_system.git.repo import decode
from merge_system.plugin import Repair
from merge_system.text.diff import tokens
from merge_system.text.spans import Splice, spliced

from ..compatibility import check_use
from ..file_pair import FilePair
from ..misfit import StaleUse
from .evidence import body_of, changed_uses, code_of, does_something, lines_follow, replacement_in
from .successors import Successors


def follow_keyword(pair: FilePair, successors: Successors, stale: StaleUse) -> Repair | None:
    calls = list(_misfit_calls(pair, stale.name))
    callee = next(((old, new) for use, old, new in calls if use.line == stale.line), None)
    if callee is None:
        return None
    renamed = _renamed_parameters(*callee)
    splices = []
    passed = {}
    for use, old, new in calls:
        for splice, name in _labels(use, renamed) if (old, new) == callee else ():
            splices.append(splice)
            passed[name] = splice.text
    verdicts = [_is_certain(successors, stale.name, *callee, name, renamed) for name in passed]
    if not verdicts or None in verdicts:
        return None
    description = ", ".join(f"`{decode(old)}` as `{decode(new)}`" for old, new in passed.items())
    return Repair(f"pass {description}", {stale.path: spliced(pair.source.content, splices)}, all(verdicts))


def _misfit_calls(pair: FilePair, name: bytes) -> Iterator[tuple[Use, Definition, Definition]]:
    for use in pair.source.uses(name, set(range(1, len(pair.source.lines) + 1))):
        misfit = check_use(pair, use) if use.arguments and use.arguments.keywords else None
        if misfit and misfit.old and misfit.new:
            yield use, misfit.old, misfit.new


def _renamed_parameters(old: Definition, new: Definition) -> dict[bytes, bytes]:
    """Each name that is gone, with the new one that has its place and its type."""
    before, after = old.parameters or (), new.parameters or ()
    kept = {parameter.name for parameter in before} & {parameter.name for parameter in after}
    renamed = {}
    for was, now in zip(before, after, strict=False):
        if kept.isdisjoint((was.name, now.name)) and was._replace(name=now.name) == now:
            renamed[was.name] = now.name
    return renamed


def _labels(use: Use, renamed: dict[bytes, bytes]) -> Iterator[tuple[Splice, bytes]]:
    """Each with the name that it replaces. A label without a value, as Ruby has, is a variable too, and stays."""
    arguments = use.call.part("arguments") if use.call else None
    for argument in arguments.named_children if arguments else ():
        label = re.match(rb"(\w+)\s*(?:=(?![=>])|:(?!:))\s*\S", text_of(argument))
        if label and label[1] in renamed:
            yield Splice(argument.start_byte, argument.start_byte + label.end(1), renamed[label[1]]), label[1]


def _is_certain(
    successors: Successors, callee: bytes, old: Definition, new: Definition, name: bytes, renamed: dict[bytes, bytes]
) -> bool | None:
    """None where the parameter may well have another meaning, as `timeout_ms` has than `timeout`."""
    successor = renamed[name]
    calls = [edit for edit in successors.edits.of_name(name) if callee in edit.old]
    uses = changed_uses(calls, name, old)
    is_used_alike = lines_follow(body_of(old), body_of(new), name, successor)
    if uses.loose[successor] > uses.exact[successor]:
        return None
    if uses.only_follow(successor):
        return is_used_alike
    if old.function and does_something(old) and replacement_in(code_of(old), code_of(new), name) == successor:
        return True
    header = [renamed.get(token, token) for token in tokens(old.header)]
    return False if is_used_alike and header == tokens(new.header) else None
