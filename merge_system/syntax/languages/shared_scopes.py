"""Scopes that several files share, such as a Go package or a folder of Android resources."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Set
from typing import NamedTuple

from merge_system.syntax.keys.markup import xml_keys
from merge_system.syntax.keys.queried import queried_keys
from merge_system.syntax.language import Key
from merge_system.syntax.languages import language_of
from merge_system.syntax.tree import parse


class SharedScope(NamedTuple):
    """Files that declare their names in one scope.

    what: the scope's kind, for a message.
    paths: a pattern for a file's path. Files whose paths give the same groups share a scope.
    hints: a quick search that gives two files a common result wherever they declare one name. It spares most a parse.
    keys: what a file declares, from its path and content.
    """

    what: str
    paths: str
    hints: Callable[[bytes], Set[Hashable]]
    keys: Callable[[str, bytes], Iterable[Key]]


_GO_PLATFORMS = (
    "aix android darwin dragonfly freebsd illumos ios js linux netbsd openbsd plan9 solaris wasip1 windows zos "
    "386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x wasm"
).split()
_JVM_DECLARATION = (
    rb"\n(?:\w+ )*?(?:class|interface|enum|record|object|fun|va[lr]) (?:class |<[^>\n]*> )?(?:[^\s(]+\.)?(\w+)"
)
_TERRAFORM_BLOCK = rb'(?m)^(resource|data|variable|output|module) +"([^"\n]+)"(?: +"([^"\n]+)")?'


def _search(pattern: bytes) -> Callable[[bytes], Set[Hashable]]:
    return lambda content: set(re.findall(pattern, content))


def _go_hints(content: bytes) -> Set[Hashable]:
    """Each name, with a method's receiver."""
    hints = set(re.findall(rb"\n(?:func (?:\((?:\w+ )?\*?(\w+)[^)\n]*\) )?|type |var |const )(\w+)", content))
    for group in re.findall(rb"\n(?:type|var|const) \(((?:[^\n]*+\n(?!\)))*+[^\n]*+)", content):
        for names in re.findall(rb"\n(?:\t| {2,4})(\w+(?:, \w+)*)", group):
            hints.update((b"", name) for name in names.split(b", "))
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
    endings = path.rpartition("/")[2].removesuffix(".go").removesuffix("_test").split("_")[1:]
    while endings and endings[-1] in _GO_PLATFORMS:
        conditions.add(endings.pop().encode())
    for key in _top_level_keys(path, content):
        # Some folders hold programs of one file each, which are run one at a time.
        if key.name != b"main":
            yield key._replace(conditions=frozenset(conditions))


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
)
