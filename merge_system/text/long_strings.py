"""Text of several lines whose every byte counts, in any language: long strings, heredocs and preformatted blocks.

The patterns also find some text that is none of these. Callers only use them to be more careful.
"""

import re

_LONGEST = rb"{0,20000}?"
_LONG_STRING = re.compile(
    b"|".join(
        (
            rb'"{3}.%b"{3}' % _LONGEST,
            rb"'{3}.%b'{3}" % _LONGEST,
            rb"""<<[-~<]?\s?['"]?(?P<name>[A-Z][A-Z_\d]*+)['"]?[^\n]*+\n.%b^\s*(?P=name)\b""" % _LONGEST,
            rb"<(?P<tag>pre|textarea)\b.%b</(?P=tag)>" % _LONGEST,
            rb"<!\[CDATA\[.%b\]\]>" % _LONGEST,
            rb"=\s*\[=*\[.%b\]=*\]" % _LONGEST,
            rb"^define .%b^endef" % _LONGEST,
            # Short strings are matched too, so that their closing quote starts nothing.
            rb"""'(?:[^'\\\n]|\\.)*+'""",
            rb'"(?:[^"\\]++|\\.)*+"',
            rb"`[^`]*+`",
        )
    ),
    re.DOTALL | re.MULTILINE,
)


def long_strings(text: bytes) -> list[range]:
    """Their places."""
    return [range(*found.span()) for found in _LONG_STRING.finditer(text) if b"\n" in found[0]]
