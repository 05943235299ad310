"""Whether the names of two settings suggest that one qualifies the other."""

from itertools import product

from merge_system.resolve.structure.items import Item
from merge_system.text.regexes import lazy_regex
from merge_system.text.versions import split_versions

_WORD = lazy_regex(rb"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NAME = lazy_regex(rb"[\w$.-]+")
_HOST = lazy_regex(rb"^[\w.-]+\.\w+/")
_HEAD = lazy_regex(rb"""[^=("':>\n]*""")
_PROSE = lazy_regex(rb"[A-Za-z]{2}[,.]? [A-Za-z]|[\x80-\xff]")
_STRING_RESOURCE = lazy_regex(rb'<(?:string|plurals) name="[^"]*"(?![^>]*translatable="false")')
_COMMON = frozenset(b"add default for get has in is no not of on self set the this to types use with".split())

# A setting with one of these words says how its neighbours are to be read.
_QUALIFIERS = frozenset(
    b"algo algorithm checksum currency digest encoding format hash integrity kind md scale sha type unit units "
    b"value".split()
)
# In a data file, such a key names the program that reads the keys beside it.
_READERS = frozenset((b"adapter", b"backend", b"dialect", b"driver", b"engine", b"provider", b"uses"))
# Two settings that each have a word of one of these groups are parts of one thing.
_GROUPS = [
    frozenset(line.split())
    for line in (
        b"artifact branch commit image package ref registry repo repository resolved rev source src tag uri url "
        b"version",
        b"addr address cert endpoint host hostname key login password port protocol scheme secret server token uri url "
        b"user username",
        b"begin end first last lower max maximum min minimum start upper",
        b"height lat latitude lng lon longitude width",
    )
]
# A record has at most one key of each of these groups.
_ALTERNATIVES = [
    frozenset(line.split())
    for line in (b"branch commit digest rev tag", b"v-else v-else-if v-if", b"git path workspace", b"run uses")
]
# With one of these words, a name gives the same setting in another way.
_SOURCES = frozenset((b"default", b"file", b"from", b"version"))


def name_words(item: Item) -> set[bytes]:
    """The words of a key, or of the last name before an assignment's value or a call's arguments."""
    if item.role:
        name = _HOST.sub(b"", item.role.name)
    else:
        head = _HEAD.match(item.node.text)
        names = _NAME.findall(head[0]) if head else []
        name = names[-1].rpartition(b".")[2] if names else b""
    return {word.lower() for word in _WORD.findall(name)}


def qualify_each_other(one: Item, other: Item) -> bool:
    """As a URL and a checksum do, or an image and a tag."""
    ours, theirs = name_words(one), name_words(other)
    if not _QUALIFIERS.isdisjoint(ours | theirs):
        return True
    if any(item.role and item.role.name in _READERS and item.node.language.data for item in (one, other)):
        return True
    return any(not group.isdisjoint(ours) and not group.isdisjoint(theirs) for group in _GROUPS)


def are_alternatives(one: Item, other: Item) -> bool:
    """As `branch` and `tag` are, or `value` and `valueFrom`."""
    if one.role is None or other.role is None:
        return False
    if any({one.role.name, other.role.name} <= keys for keys in _ALTERNATIVES):
        return True
    ours, theirs = name_words(one), name_words(other)
    if ours == theirs or ours.isdisjoint(theirs):
        return False
    return ours ^ theirs <= _SOURCES and not is_prose(one)


def share_a_word(one: Item, other: Item) -> bool:
    """As `react` and `react-dom` do, or `volumes` and `volumeMounts`."""
    return any(_are_one_word(ours, theirs) for ours, theirs in product(_stems(one), _stems(other)))


def _stems(item: Item) -> set[bytes]:
    return {word[:5] for word in name_words(item) - _COMMON if len(word) > 1}


def _are_one_word(one: bytes, other: bytes) -> bool:
    if min(len(one), len(other)) <= 3:
        return one == other
    return one.startswith(other) or other.startswith(one)


def is_prose(item: Item) -> bool:
    """Whether it holds a text for people to read, as a translation does."""
    node = item.node
    if node.language.traits.catalog or _STRING_RESOURCE.match(node.text):
        return True
    return bool(_PROSE.search(node.children[-1].text if node.children else node.text))


def versions_in(item: Item) -> list[tuple[int, ...]]:
    return [] if item.node.is_multiline else split_versions(item.node.text)[1]
