"""Public declarations that the merge removes or changes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from merge_system.analysis.symbols.source import Source
from merge_system.plugin import BeyondLimits, Finding, ScanContext, Severity, Unchecked
from merge_system.scan.changed_names import declared_names, family_of
from merge_system.syntax.languages import language_of
from merge_system.text.diff import is_binary, word_set
from merge_system.text.display import count
from merge_system.text.limits import MAX_PARSED_BYTES
from merge_system.text.patterns import matcher
from merge_system.text.secrets import excerpt

from .changes import PathChange, with_contents
from .declarations import Declarations, Shape, public_declarations
from .findings import Rule, unreadable

_RULE = Rule("public_api", "the policy keeps this public API as it is")
# Here a file's path is part of the name by which its declarations are imported.
_IMPORTED_BY_PATH = ("python", "typescript", "rust", "ruby", "cpp")
_PASSES_ON = rb"(?m)^(?:from \S+ import|export (?:type )?(?=\{)|pub use) *(?:\([^)]*|[^\n{]*\{[^}]*|.*)"


def check_public_api(context: ScanContext, changes: Sequence[PathChange]) -> Iterator[Finding | Unchecked]:
    covers = matcher(context.config.policy.public_api)
    # A Go package is a folder, within which declarations move freely.
    packages: dict[str, list[PathChange]] = defaultdict(list)
    for change in changes:
        if change.new and change.path.endswith(".go") and not change.path.endswith("_test.go"):
            packages[_folder(change.path)].append(change)
    for change, old, new in with_contents(context, [c for c in changes if c.old and covers(c.old_path)]):
        family = family_of(change.old_path)
        if family is None:
            if language_of(change.old_path) is None and not is_binary(old or b""):
                yield Unchecked(change.path, "public_api cannot read declarations in this kind of file")
        elif old is None or new is None or max(len(old), len(new)) > MAX_PARSED_BYTES:
            yield unreadable(change.path, "public_api")
        elif not change.old_path.endswith("_test.go"):
            homes = [(change.path, new)]
            if family == "go":
                package = with_contents(context, packages[_folder(change.old_path)])
                homes = [(file.path, text or b"") for file, _, text in package]
            try:
                yield from _check_file(change, old, new, homes)
            except BeyondLimits:
                yield unreadable(change.path, "public_api")


def _folder(path: str) -> str:
    return path.rpartition("/")[0]


def _read(path: str, content: bytes, names: set[bytes]) -> Declarations:
    language = language_of(path)
    return public_declarations(Source(path, content, language), names) if language and content and names else {}


def _check_file(change: PathChange, old: bytes, new: bytes, homes: Sequence[tuple[str, bytes]]) -> Iterator[Finding]:
    """`homes` has the files of the result in which this one's declarations may now stand."""
    family = family_of(change.old_path)
    stems = {name.rpartition(".")[0].removesuffix("/__init__").removesuffix("/index") for name in change.names}
    left = len(stems) > 1 if family in _IMPORTED_BY_PATH else _folder(change.path) != _folder(change.old_path)
    left = left or change.new is None
    kept = set() if left else set(new.split(b"\n"))
    # A declaration can change, or stop being exported, though the line with its name stays.
    names = declared_names(old) | word_set(b"\n".join(set(old.split(b"\n")) - kept))
    before = _read(change.old_path, old, names)
    if left and family != "go":
        if before:
            yield _RULE.broken(change.path, f"{change.deed}, with {count(len(before), 'public declaration')}")
        return
    after: Declarations = {}
    for path, content in sorted(homes, key=lambda home: home[0] != change.path):
        missing = {d.name for name, shapes in before.items() if name not in after for d in shapes.values()}
        after = _read(path, content, {name for name in missing if name in content}) | after
    passed_on = word_set(b" ".join(re.findall(_PASSES_ON, new)))
    for name in before:
        owner = name.rpartition(".")[0]
        if name in after:
            yield from _compare(change.path, name, before, after)
        elif name.encode() in passed_on:
            yield _RULE.broken(change.path, f"`{name}` is now imported, and was not compared", name, None, "warning")
        elif owner not in before or _is_class(after, owner) or (owner in after and not _is_class(before, owner)):
            yield _RULE.broken(change.path, f"the merge removes `{name}`, or makes it private", f"{name} removed")


def _is_class(declarations: Declarations, name: str) -> bool:
    """A class that is gone, or is now an alias, is one finding, and its members are none."""
    return any(shape.is_class for shape in declarations.get(name, ()))


def _compare(path: str, name: str, before: Declarations, after: Declarations) -> Iterator[Finding]:
    for shape in (shape for shape in before[name] if shape not in after[name]):
        news = [other for other in after[name] if other not in before[name]]
        was = excerpt(before[name][shape].header)
        if not news:
            yield _RULE.broken(path, f"the merge removes the overload {was}", f"{name} {shape}")
            continue
        wider = next((other for other in news if other.extends(shape)), None)
        now = after[name][wider or news[0]]
        severity: Severity = "warning" if wider else "veto"
        deed = f"`{name}` gains optional parameters" if wider else f"the merge changes `{name}`{_how(shape, news[0])}"
        line = now.line if now.source.path == path else None
        yield _RULE.broken(path, deed, f"{name} {shape} {wider or news[0]}", line, severity)


def _how(old: Shape, new: Shape) -> str:
    """Only the part that differs, since a long signature would be cut before it."""
    if old.is_class != new.is_class:
        return ": it is another kind of declaration"
    if old.parameters is not None and new.parameters is not None and old.parameters != new.parameters:
        before, after = Counter(old.parameters), Counter(new.parameters)
        # Where callers never use a parameter's name, it is known by its type.
        gone, come = (Counter(p.name or p.type for p in own.elements()) for own in (before - after, after - before))
        kinds = {"loses": gone - come, "gains": come - gone, "has another type or form of": gone & come}
        parts = [f"{verb} {excerpt(b', '.join(names.elements()))}" for verb, names in kinds.items() if names]
        return f": it {' and '.join(parts)}" if parts else ": its parameters are in another order"
    if old.type != new.type:
        was, now = (excerpt(shape.type) if shape.type else "not stated" for shape in (old, new))
        return f": its type was {was}, and is {now}"
    return f": it is {'now' if new.is_async else 'no longer'} async" if old.is_async != new.is_async else ""
