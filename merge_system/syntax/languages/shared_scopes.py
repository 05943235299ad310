"""Scopes that several files share, such as a Go package or a folder of Android resources."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from pathlib import PurePosixPath
from typing import NamedTuple

from merge_system.syntax.keys.builds import cmake_subdirectories, cmake_targets
from merge_system.syntax.keys.markup import xml_keys
from merge_system.syntax.keys.nested import template_definitions
from merge_system.syntax.keys.queried import queried_keys
from merge_system.syntax.language import Key
from merge_system.syntax.languages import language_of
from merge_system.syntax.project_files import name_of
from merge_system.syntax.tree import parse

ReadFile = Callable[[str], bytes]
"""Gives a file of the result by its path. An absent file is empty."""


class Membership(NamedTuple):
    """The project that a file is part of, and under which conditions."""

    root: str
    conditions: frozenset[bytes] = frozenset()


class SharedScope(NamedTuple):
    """Files that declare their names in one scope.

    what: the scope's kind, for a message.
    paths: a pattern for a file's path. Files whose paths give the same groups share a scope.
    hints: a quick search that gives two files a common result wherever they declare one name. It spares most a parse.
    keys: what a file declares, from its path and content.
    membership: for a scope that other files define, such as a build's. It gives None for a file that is in none.
    """

    what: str
    paths: str
    hints: Callable[[bytes], Set[Hashable]]
    keys: Callable[[str, bytes], Iterable[Key]]
    membership: Callable[[str, ReadFile], Membership | None] = lambda _path, _read: Membership("")


_GO_PLATFORMS = (
    "aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris wasip1 windows zos "
    "386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x wasm"
).split()
_JVM_DECLARATION = (
    rb"\n(?:\w+ )*?(?:class|interface|enum|record|object|fun|va[lr]) (?:class |<[^>\n]*> )?(?:[^\s(]+\.)?(\w+)"
)
_DOTNET_PLATFORMS = (
    r"(?i)\.(android|browser|ios|linux|mac\w*|mono|net\w*|osx|standard|tizen|tvos|unix|uwp|wasm|win\w*|wpf)(?=\.)"
)
_TERRAFORM_BLOCK = rb'(?m)^(resource|data|variable|output|module) +"([^"\n]+)"(?: +"([^"\n]+)")?'


def _search(pattern: bytes) -> Callable[[bytes], Set[Hashable]]:
    return lambda content: set(re.findall(pattern, content))


def _go_hints(content: bytes) -> Set[Hashable]:
    """Each name, with a method's receiver or a field's type."""
    hints = set(re.findall(rb"\n(?:func (?:\((?:\w+ )?\*?(\w+)[^)\n]*\) )?|type |var |const )(\w+)", content))
    for group in re.findall(rb"\n(?:type|var|const) \(((?:[^\n]*+\n(?!\)))*+[^\n]*+)", content):
        for names in re.findall(rb"\n(?:\t| {2,4})(\w+(?:, \w+)*)", group):
            hints.update((b"", name) for name in names.split(b", "))
    for owner, body in re.findall(rb"\ntype (\w+) struct \{\r?((?:\n(?!\})[^\n]*+)*+)", content):
        for names in re.findall(rb"\n(?:\t| {2,4})(\w+(?:, \w+)*)", body):
            hints.update((owner, name) for name in names.split(b", "))
    return hints - {(b"", b"init"), (b"", b"_")}


def _top_level_keys(path: str, content: bytes) -> Iterator[Key]:
    """Those that the language's query marks as `shared`, within the package that the file names."""
    language = language_of(path)
    if language is None:
        return
    package = re.search(rb"(?m)^package ([\w.]+)", content)
    for key in queried_keys(parse(language, content), only_shared=True):
        yield key._replace(scope=(package and package[1], key.scope))


def _go_keys(path: str, content: bytes) -> Iterator[Key]:
    """A file's name and its build tags say when it is compiled."""
    header = re.split(rb"(?m)^package ", content, maxsplit=1)[0]
    conditions = set(re.findall(rb"(?m)^//(?:go:build| \+build) +([^\r\n]*)", header))
    if b"ignore" in conditions:
        return
    endings = name_of(path).removesuffix(".go").removesuffix("_test").split("_")[1:]
    while endings and endings[-1] in _GO_PLATFORMS:
        conditions.add(endings.pop().encode())
    for key in _top_level_keys(path, content):
        # Some folders hold programs of one file each, which are run one at a time.
        if key.name != b"main":
            yield key._replace(conditions=frozenset(conditions))


def _partial_class_hints(content: bytes) -> Set[Hashable]:
    """Each partial class with each name that follows a type."""
    owners = set(re.findall(rb"partial (?:class|struct|interface|record(?: class| struct)?) (\w+)", content))
    if not owners:
        return set()
    names = set(re.findall(rb"(?m)^[ \t]*+(?:[\w<>\[\],.?]++ ){1,9}?(\w++)\s*+[({=;<]", content))
    return {(owner, name) for owner in owners for name in names - owners}


def _partial_class_keys(path: str, content: bytes) -> Iterator[Key]:
    """A part such as `Clock.Android.cs` is compiled for that platform alone."""
    language = language_of(path)
    if language is None:
        return
    platforms = frozenset(name.lower().encode() for name in re.findall(_DOTNET_PLATFORMS, path))
    pending = [(parse(language, content), b"")]
    while pending:
        node, namespace = pending.pop()
        for key in queried_keys(node, only_shared=True):
            yield key._replace(scope=(namespace, key.scope), conditions=platforms)
        for child in node.children:
            if child.kind == "declaration_list":
                pending.append((child, namespace))
            elif name := re.match(rb"namespace\s+([\w.]+)", child.text):
                pending.append((child, b"%b.%b" % (namespace, name[1])))


def _cmake_keys(_path: str, content: bytes) -> Iterator[Key]:
    """The targets that are always made. An imported one, and an alias of it, belong to their directory alone."""
    for key in cmake_targets(content):
        is_local = re.search(rb"\s(?:IMPORTED|ALIAS)\b", content[key.start : key.end])
        if not (is_local or key.conditions or key.scope):
            yield key


def _cmake_project(path: str, read: ReadFile) -> Membership:
    """Follows `add_subdirectory` upwards. A folder that nothing adds, such as an example, is a project of its own."""
    root = PurePosixPath(path).parent
    conditions: frozenset[bytes] = frozenset()
    for above in root.parents:
        for key in cmake_subdirectories(read(str(above / "CMakeLists.txt"))):
            if not key.scope and above / key.name.decode() == root:
                root, conditions = above, conditions | key.conditions
                break
    return Membership(str(root), conditions)


def _helm_keys(_path: str, content: bytes) -> Iterator[Key]:
    """Helm takes the last of two definitions."""
    return (key._replace(may_copy=True) for key in template_definitions(content))


def _helm_chart(path: str, read: ReadFile) -> Membership | None:
    """Other Go templates, such as a site's pages, rightly each define `content`."""
    root = path.rpartition("templates/")[0]
    return Membership(root) if read(f"{root}Chart.yaml") else None


def _terraform_keys(_path: str, content: bytes) -> Iterator[Key]:
    live = re.sub(rb"(?ms)^/\*.*?(?:\*/|\Z)", lambda comment: b" " * len(comment[0]), content)
    for block in re.finditer(_TERRAFORM_BLOCK, live):
        yield Key(block[1].decode(), b".".join(filter(None, block.groups()[1:])), block.start(), block.end())


SHARED_SCOPES = (
    SharedScope("package", r"(?!(?:.*/)?testdata/)(.*/)?[^/_.][^/]*\.go", _go_hints, _go_keys),
    # A source set may have a package in both `java/` and `kotlin/`.
    SharedScope(
        "package", r"(?:(.*?/|)(?:java|kotlin)/)?(.*/)?[^/]*\.(?:java|kt)", _search(_JVM_DECLARATION), _top_level_keys
    ),
    SharedScope(
        "module",
        r"(.*/)?[^/]*\.swift",
        _search(rb"(?m)^(?:@?\w+ )*?(?:class|struct|enum|actor) (\w+)"),
        _top_level_keys,
    ),
    SharedScope(
        "resource folder",
        r"((?:.*/)?res[^/]*/values[^/]*/)[^/]*\.xml",
        _search(rb"""\bname\s*=\s*["']([^"']*)"""),
        lambda _path, content: (key for key in xml_keys(content) if key.noun == "resource"),
    ),
    SharedScope("module", r"(.*/)?(?![^/]*override\.tf)[^/]*\.tf", _search(_TERRAFORM_BLOCK), _terraform_keys),
    SharedScope("partial class", r"(.*/)?[^/]*\.cs", _partial_class_hints, _partial_class_keys),
    SharedScope(
        "project",
        r"(?:.*/)?CMakeLists\.txt",
        _search(rb'(?i)add_(?:library|executable|custom_target)\s*\(\s*"?([\w.+-]+)'),
        _cmake_keys,
        _cmake_project,
    ),
    SharedScope(
        "chart", r"(.*/)?templates/.*\.(?:tpl|ya?ml)", _search(rb'define\s+"([^"\n]+)"'), _helm_keys, _helm_chart
    ),
)
