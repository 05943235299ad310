"""Which texts a grammar may be given. Where one runs out of memory, it ends the process."""

import re
from functools import lru_cache

from merge_system.syntax.language import Language
from merge_system.text.limits import MAX_INDENT, MAX_PARSED_BYTES, MAX_TOKENS
from merge_system.text.regexes import lazy_regex

# YAML's `- `, `? ` and `: ` open a level, as indentation does.
_FAR_INDENTED = lazy_regex(rb"\n(?=[ \t?:-]{%d})(?:[ \t]|[?:-](?=[ \t])){%d}[ \t]*+\S" % (MAX_INDENT, MAX_INDENT))


def _byte_class(byte: int) -> bytes:
    """`w` for a part of a word, a space for white space, and `.` for a mark."""
    if byte > 127 or chr(byte) == "_" or chr(byte).isalnum():
        return b"w"
    return b" " if byte <= ord(" ") else b"."


_CLASSES = b"".join(map(_byte_class, range(256)))


@lru_cache(maxsize=8)
def why_unparsed(language: Language, content: bytes) -> str:
    """Empty where the text is within the limits."""
    if len(content) > MAX_PARSED_BYTES:
        return f"the file is too large to parse (over {MAX_PARSED_BYTES // 2**20} MiB)"
    if len(content) > MAX_TOKENS and _count_tokens(content) > MAX_TOKENS:
        return f"the file is too large to parse (over {MAX_TOKENS:,} words and marks)"
    if language.grammar and language.indented and _FAR_INDENTED.search(b"\n" + content.replace(b"\r", b"\n")):
        return f"the file is nested too deeply to parse (a line is indented by {MAX_INDENT} columns)"
    if language.traits.crashes_grammar:
        form, what = language.traits.crashes_grammar
        if re.search(form, content):
            return f"the file has {what}, which is too long to parse"
    return ""


def _count_tokens(content: bytes) -> int:
    classes = content.translate(_CLASSES)
    return classes.count(b".") + classes.count(b" w") + classes.count(b".w")
