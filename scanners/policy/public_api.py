"""Public declarations that the merge removes or changes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from merge_system.analysis.symbols.declared_names import declared_names
from merge_system.analysis.symbols.signatures import Parameter
from merge_system.analysis.symbols.source import Source
from merge_system.plugin import BeyondLimits, Finding, ScanContext, Unchecked
from merge_system.scan.account.memo import digest, once_each
from merge_system.syntax.languages import language_of, symbols_of
from merge_system.syntax.project_files import folder_of
from merge_system.syntax.symbol_rules import Modules
from merge_system.text.diff import is_binary, word_set
from merge_system.text.display import count
from merge_system.text.limits import MAX_PARSED_BYTES
from merge_system.text.patterns import matcher
from merge_system.text.secrets import excerpt

from .changes import PathChange, with_contents
from .declarations import Declarations, Shape, public_declarations
from .findings import Rule, unreadable

_RULE = Rule("public_api", "the policy keeps this public API as it is")
_PASSES_ON = rb"(?m)^(?:from \S+ import|export (?:type )?(?=\{)|pub use) *(?:\([^)]*|[^\n{]*\{[^}]*|.*)"


def check_public_api(context: ScanContext, changes: Sequence[PathChange]) -> Iterator[Finding | Unchecked]:
    covers = matcher(context.config.policy.public_api)
    covered = [change for change in changes if change.old and covers(change.old_path)]
    packages = _folder_packages(changes)
    package_keys = {name: digest(files) for name, files in packages.items()}
    items = {}
    for change in covered:
        items[change, package_keys.get(_package_of(change))] = (change.old, change.new)

    def check(item: tuple[PathChange, object]) -> list[Finding | Unchecked]:
        return list(_check_change(context, item[0], packages.get(_package_of(item[0]), ())))

    for found in once_each(context, "public API", check, items).values():
        yield from found


def _package_of(change: PathChange) -> tuple[str, str]:
    """The one that the file was in."""
    symbols = symbols_of(change.old_path)
    return symbols.family if symbols else "", folder_of(change.old_path)


def _check_change(
    context: ScanContext, change: PathChange, package: Sequence[PathChange]
) -> Iterator[Finding | Unchecked]:
    [(_, old, new)] = with_contents(context, [change])
    symbols = symbols_of(change.old_path)
    if symbols is None:
        is_text = old is None or not is_binary(old)
        if is_text and language_of(change.old_path) is None:
            yield Unchecked(change.path, "public_api cannot read declarations in this kind of file")
        return
    if old is None or new is None or max(len(old), len(new)) > MAX_PARSED_BYTES:
        yield unreadable(change.path, "public_api")
        return
    if change.old_path.endswith(symbols.modules.tests):
        return
    homes = {change.path: new}
    if symbols.modules.scope == "folder":
        homes = {file.path: text for file, _, text in with_contents(context, package) if text}
    try:
        yield from _check_file(change, symbols.modules, old, new, homes)
    except BeyondLimits:
        yield unreadable(change.path, "public_api")


def _folder_packages(changes: Sequence[PathChange]) -> dict[tuple[str, str], list[PathChange]]:
    """By family and folder. A Go package is a folder, within which declarations move freely."""
    packages = defaultdict(list)
    for change in changes:
        symbols = symbols_of(change.path)
        if symbols is None or change.new is None:
            continue
        if symbols.modules.scope == "folder" and not change.path.endswith(symbols.modules.tests):
            packages[symbols.family, folder_of(change.path)].append(change)
    return packages


def _read(path: str, content: bytes, names: set[bytes]) -> Declarations:
    language = language_of(path)
    if language is None or not content or not names:
        return {}
    return public_declarations(Source(path, content, language), names)


def _loses_its_name(change: PathChange, modules: Modules) -> bool:
    """Whether the file can no longer be imported as it was."""
    if change.new is None:
        return True
    if modules.named_by_path:
        return _module_path(change.path) != _module_path(change.old_path)
    return folder_of(change.path) != folder_of(change.old_path)


def _module_path(path: str) -> str:
    return path.rpartition(".")[0].removesuffix("/__init__").removesuffix("/index")


def _check_file(
    change: PathChange, modules: Modules, old: bytes, new: bytes, homes: Mapping[str, bytes]
) -> Iterator[Finding]:
    """`homes` has the files of the result in which this one's declarations may now stand."""
    is_gone = _loses_its_name(change, modules)
    kept = set() if is_gone else set(new.split(b"\n"))
    # A declaration can change, or stop being exported, though the line with its name stays.
    names = declared_names(old) | word_set(b"\n".join(set(old.split(b"\n")) - kept))
    before = _read(change.old_path, old, names)
    if is_gone and modules.scope != "folder":
        if before:
            effect = f"{change.effect}, with {count(len(before), 'public declaration')}"
            yield _RULE.broken(change.path, effect, related=change.names)
        return
    after = _find_again(before, change.path, homes)
    passed_on = word_set(b" ".join(re.findall(_PASSES_ON, new)))
    for name in before:
        if name in after:
            yield from _compare(change.path, name, before, after)
        elif name.encode() in passed_on:
            yield _RULE.broken(change.path, f"`{name}` is now imported, and was not compared", name, None, "warning")
        elif not _goes_with_owner(name, before, after):
            yield _RULE.broken(change.path, f"the merge removes `{name}`, or makes it private", f"{name} removed")


def _find_again(before: Declarations, own_path: str, homes: Mapping[str, bytes]) -> Declarations:
    """What the result declares under the names of `before`. The file itself is read first."""
    after: Declarations = {}
    for path in sorted(homes, key=lambda home: home != own_path):
        missing: set[bytes] = set()
        for full_name in before.keys() - after.keys():
            missing.update(definition.name for definition in before[full_name].values())
        content = homes[path]
        after = _read(path, content, {name for name in missing if name in content}) | after
    return after


def _goes_with_owner(name: str, before: Declarations, after: Declarations) -> bool:
    """A class that is gone, or is now an alias, is one finding, and its members are none."""
    owner = name.rpartition(".")[0]
    if owner not in before or _is_class(after, owner):
        return False
    return owner not in after or _is_class(before, owner)


def _is_class(declarations: Declarations, name: str) -> bool:
    return any(shape.is_class for shape in declarations.get(name, ()))


def _compare(path: str, name: str, before: Declarations, after: Declarations) -> Iterator[Finding]:
    """A finding for each overload of `name` that the result lacks."""
    added = [shape for shape in after[name] if shape not in before[name]]
    for old, definition in before[name].items():
        if old in after[name]:
            continue
        if not added:
            yield _RULE.broken(path, f"the merge removes the overload {excerpt(definition.header)}", f"{name} {old}")
            continue
        new = next((shape for shape in added if shape.extends(old)), added[0])
        now = after[name][new]
        line = now.line if now.source.path == path else None
        key = f"{name} {old} {new}"
        if new.extends(old):
            yield _RULE.broken(path, f"`{name}` gains optional parameters", key, line, "warning")
        elif how := _difference(old, new):
            yield _RULE.broken(path, f"the merge changes `{name}`: {how}", key, line)
        else:
            yield _RULE.broken(path, f"the merge changes `{name}`", key, line)


def _difference(old: Shape, new: Shape) -> str:
    """Only the part that differs, since a long signature would be cut before it."""
    if old.is_class != new.is_class:
        return "it is another kind of declaration"
    if old.parameters is not None and new.parameters is not None and old.parameters != new.parameters:
        return _parameter_difference(Counter(old.parameters), Counter(new.parameters))
    if old.type != new.type:
        was, now = (excerpt(shape.type) if shape.type else "not stated" for shape in (old, new))
        return f"its type was {was}, and is {now}"
    if old.is_async != new.is_async:
        return "it is now async" if new.is_async else "it is no longer async"
    return ""


def _parameter_difference(before: Counter[Parameter], after: Counter[Parameter]) -> str:
    # Where callers never use a parameter's name, it is known by its type.
    gone = Counter(parameter.name or parameter.type for parameter in (before - after).elements())
    new = Counter(parameter.name or parameter.type for parameter in (after - before).elements())
    kinds = {"loses": gone - new, "gains": new - gone, "has another type or form of": gone & new}
    parts = [f"{verb} {excerpt(b', '.join(names.elements()))}" for verb, names in kinds.items() if names]
    return f"it {' and '.join(parts)}" if parts else "its parameters are in another order"
