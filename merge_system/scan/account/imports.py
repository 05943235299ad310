"""Which names a file imports and which it uses, to tell whether an import is needed."""

from itertools import zip_longest

from merge_system.analysis.changes import Change
from merge_system.analysis.line_units import IMPORT
from merge_system.analysis.tokens import is_word
from merge_system.scan.account.live_text import LiveText
from merge_system.syntax.keywords import KEYWORDS
from merge_system.text.diff import word_set


def words_by_place(version: LiveText) -> tuple[set[bytes], set[bytes]]:
    """The words of a file's imports, and those of the rest of it."""
    imports: list[bytes] = []
    rest: list[bytes] = []
    is_in_list = False
    for line in version.live.split(b"\n"):
        is_import = is_in_list or IMPORT.match(line, 0, 300)
        (imports if is_import else rest).append(line)
        if is_import:
            is_in_list = line.rstrip().endswith((b"(", b"{")) or (is_in_list and b")" not in line and b"}" not in line)
    return word_set(b"\n".join(imports)), word_set(b"\n".join(rest))


def imported_names(change: Change) -> set[bytes]:
    """The last word of each item of an import, or of its path where it names nothing."""
    tokens = change.tokens
    if b"include" in tokens[:2]:
        return set()
    if tokens[:1] == (b"from",) and b"import" in tokens:
        tokens = tokens[tokens.index(b"import") :]
    code = [token for token in tokens if not token.startswith(b"\0")]
    ends = [token for token, following in zip_longest(code, code[1:]) if following not in (b".", b"::", b"as")]
    names = {token for token in ends if is_word(token) and token not in KEYWORDS}
    if not names:
        names = {token.lstrip(b"\0") for token in tokens[-1:] if is_word(token)}
    return names.intersection(change.words) or names
