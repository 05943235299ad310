"""The record of a language. No other code knows a language by its name."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from merge_system.syntax.comment_styles import CommentStyle
from merge_system.syntax.symbol_rules import Symbols

RoleKind = Literal["import", "definition", "member", "element", "entry", "listed"]
FileType = Literal["source", "config", "prose"]

BUILT_IN_QUERIES = Path(__file__).with_name("queries")


class Role(NamedTuple):
    """What a node is among its siblings. `docs/plugins.md` explains the kinds, which are capture names.

    `key` tells it from its siblings. `repeats` means that two siblings may lawfully share a key.
    `number` is its integer value, which `unique_number` forbids a sibling to share.
    `ordered` means that its place among new items of its kind has a meaning, as that of a struct's field has.
    """

    kind: RoleKind
    name: bytes
    key: bytes
    repeats: bool = False
    number: int | None = None
    unique_number: bool = False
    ordered: bool = False


class Part(NamedTuple):
    """A node of a format that is read without a grammar. A `kind` that starts with no letter is a bracket or a mark."""

    kind: str
    start: int
    end: int
    role: Role | None = None
    children: Sequence["Part"] = ()


class Key(NamedTuple):
    """A name that its `scope` may have only once. `noun` says what it is, such as "target" or "case label".

    `conditions` are those of the branches around it. `may_copy` means that an exact copy of it does no harm.
    """

    noun: str
    name: bytes
    start: int
    end: int
    scope: Hashable = b""
    conditions: frozenset[bytes] = frozenset()
    may_copy: bool = False


class Translation(NamedTuple):
    """An entry of a message catalog. `text` is empty if the entry is untranslated, or marked for review."""

    source: bytes
    text: bytes
    start: int


class Stamp(NamedTuple):
    """What a tool decides as it saves a file, such as a date or where a text is wrapped. `key` tells it from others.

    `join` gives its value from the base's, the fork's and upstream's, where both sides changed it.
    `subject` is the text that it vouches for, which must come whole from one side.
    `has_effect` means that a wrong value does harm, so the account follows it.
    """

    key: Hashable
    start: int
    end: int
    join: Callable[[bytes, bytes, bytes], bytes]
    subject: bytes = b""
    has_effect: bool = False


class Traits(Struct, frozen=True, kw_only=True):
    """Where a language differs from most, for the resolvers and the account of changes."""

    prose: bool = False
    """It is text for people, in paragraphs under headings."""
    changelog: bool = False
    """Its sections are releases, and an entry belongs to the release that it stands under."""
    script: bool = False
    """Its commands run in order and share the folder and the environment, so any may affect any other."""
    style_sheet: bool = False
    """A later rule overrides an earlier one."""
    template: bool = False
    """Its elements lay out a page, and may have conditions such as `v-if`."""
    data_elements: bool = False
    """Its elements are data, and neither statements nor the layout of a page."""
    declarations_only: bool = False
    """Its compiler rejects a statement outside any function, though its grammar accepts one."""

    unordered_keys: bool = False
    """The order of the entries in a table has no meaning."""
    condition_keys: bool = False
    """Keys such as `import` and `default` are conditions that are tried in order, as in `package.json`."""
    literal_keys: bool = False
    """A key is never a pattern, such as a route, of which the first that matches wins."""
    path_patterns: bool = False
    """Keys are patterns for paths, of which the last that matches wins."""
    catalog: bool = False
    """Its entries are messages for people, and none bears on another."""
    mergeable_dump: bool = False
    """A tool writes it, yet a merge of its items is what the tool would write."""
    variable_uses: bytes | None = None
    """Where keyed statements set variables in order: a pattern for the names that a statement reads."""
    ignores_case: bool = False
    """Two definitions whose names differ only in case are the same."""
    untyped_signatures: bool = False
    """A `@signature` counts with its whole text. Otherwise only the types of its parameters count."""

    moves_values: bool = False
    """To pass a variable on may use it up."""
    strict_imports: bool = False
    """To import a name twice is an error."""

    docstrings: bool = False
    """A string that is a statement of its own is a comment."""
    either_quotes: bool = False
    """`'a'` and `"a"` are the same string."""
    optional_key_quotes: bool = False
    """The keys `a` and `"a"` are the same."""
    optional_quotes: bool = False
    """Quotes matter only around what would otherwise be no string, such as a number."""
    raw_single_quotes: bool = False
    """`"$a"` has the value of a variable, and `'$a'` does not."""

    labels: tuple[bytes, bytes] | None = None
    """For a format with no other names: the patterns that declare and that use one, such as a YAML anchor."""
    labels_come_first: bool = False
    """A label must be declared in the same file, above its first use."""
    crashes_grammar: tuple[bytes, str] | None = None
    """A pattern for text on which the grammar overruns its memory, and what to call that text."""


class Language(Struct, frozen=True, eq=False):
    """Either `grammar` (`module:function` of a tree-sitter wheel) with `queries`, or an `outline` function.

    files: patterns for file names, such as `*.py`.
    inlined: node kinds with no brackets of their own, whose children count as their parent's.
    unscoped: node kinds whose children share their parent's names and numbers, such as a protobuf `oneof`.
    notes: node kinds that, like comments, belong to the node after them.
    optional_semicolons: kinds of statement that mean the same without their semicolon.
    aligned: node kinds whose parts the language's formatter lines up in columns.
    embedded: for a node kind, the language of its `raw_text` child.
    data: two versions with no common base may be joined key by key.
    indented: indentation has meaning.
    check: the real parser, which raises on text that the grammar may let pass.
    file_type: what its files are for. Source gets the strictest checks, and its findings rank first.
    argument_lists: endings of the node kinds that hold a call's arguments.
    comments: how comments are written. Without it, the file's suffix decides.
    traits: where it differs from most languages.
    symbols: how its files use each other's names. Without it, no scanner follows a name from one file to another.
    keys: lists the names that must not be there twice, where the tree does not show them.
    translations: lists the entries of a message catalog.
    stamps: lists the values that are never a conflict.
    disguise: gives the text that the grammar reads: of the same length, without what it would stumble over.
    attributes: for a pattern of attribute names, the language of their values.
    """

    name: str
    files: Sequence[str]
    grammar: str = ""
    queries: Sequence[Path] = ()
    outline: Callable[[bytes], Sequence[Part]] | None = None
    inlined: Sequence[str] = ()
    notes: Sequence[str] = ()
    embedded: Mapping[str, str] = {}
    data: bool = False
    indented: bool = False
    check: Callable[[bytes], object] | None = None
    file_type: FileType | None = None
    argument_lists: tuple[str, ...] = ("arguments", "argument_list")
    comments: CommentStyle | None = None
    traits: Traits = Traits()
    symbols: Symbols | None = None
    keys: Callable[[bytes], Iterable[Key]] | None = None
    translations: Callable[[bytes], Iterable[Translation]] | None = None
    unscoped: Sequence[str] = ()
    optional_semicolons: Sequence[str] = ()
    aligned: Sequence[str] = ()
    stamps: Callable[[bytes], Iterable[Stamp]] | None = None
    disguise: Callable[[bytes], bytes] | None = None
    attributes: Mapping[bytes, "Language"] = {}

    @property
    def has_tree(self) -> bool:
        return bool(self.grammar or self.outline)


def built_in_queries(*names: str) -> list[Path]:
    return [BUILT_IN_QUERIES / f"{name}.scm" for name in names]
