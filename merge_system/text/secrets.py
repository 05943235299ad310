"""Credentials that their form gives away."""

import re
from collections.abc import Iterator

from merge_system.text import display

_KINDS = {
    # The whole body, because keys of one type share their first line.
    "private key": rb"-----BEGIN (?:[A-Z]+ )*PRIVATE KEY(?: BLOCK)?-----"
    rb"(?:\s+(?:Proc-Type|DEK-Info|Version): .{0,200}+){0,8}"
    rb"(?:(?:[\s\"',]|\\[rn]|\+\s)++[A-Za-z0-9+/=]{20,}+)++",
    "AWS access key": rb"\bA[KS]IA[A-Z2-7]{16}\b",
    "GitHub token": rb"\b(?:gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,})",
    "GitLab token": rb"\bglpat-[\w-]{20,}",
    "Slack token": rb"\bxox[abprs]-\d{8,}-[A-Za-z0-9-]{10,}",
    "Stripe key": rb"\b[sr]k_live_[A-Za-z0-9]{20,}",
    "Google API key": rb"\bAIza[\w-]{35}",
    "model provider's key": rb"\bsk-(?:ant|proj|svcacct)-[\w-]{40,}",
    "npm token": rb"\bnpm_[A-Za-z0-9]{36}\b",
    "PyPI token": rb"\bpypi-AgE[\w-]{50,}",
}
_PATTERNS = {kind: re.compile(pattern) for kind, pattern in _KINDS.items()}
# An expression that starts with `\b` is tried at every byte. Without it, `re` skips ahead to the first letters.
_QUICK = {kind: re.compile(pattern.removeprefix(rb"\b")) for kind, pattern in _KINDS.items()}


def find_secrets(content: bytes) -> Iterator[tuple[str, re.Match[bytes]]]:
    """Each with its kind. The providers' own examples end in EXAMPLE."""
    for kind, pattern in _PATTERNS.items():
        if first := _QUICK[kind].search(content):
            matches = pattern.finditer(content, first.start())
            yield from ((kind, found) for found in matches if not found[0].endswith(b"EXAMPLE"))


def mask_secrets(content: bytes) -> bytes:
    """With each secret's kind in its place."""
    for kind, found in list(find_secrets(content)):
        content = content.replace(found[0], f"[{kind}]".encode())
    return content


def excerpt(*lines: bytes, width: int = 100) -> str:
    """The start of some lines of code, for a message. Secrets go before the cut, which would hide their form."""
    text = b"\n".join(line[: width * 4 + 200].rstrip(b"\n") for line in lines[:width])
    masked = mask_secrets(text)
    return display.excerpt(*(lines if masked == text else masked.split(b"\n")), width=width)
