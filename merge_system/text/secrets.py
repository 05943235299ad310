"""Credentials that their form gives away."""

import re
from collections.abc import Iterator

_KINDS = {
    "private key": rb"-----BEGIN (?:[A-Z]+ )*PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n)+[A-Za-z0-9+/]{20,}",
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


def find_secrets(content: bytes) -> Iterator[tuple[str, re.Match[bytes]]]:
    """Each with its kind. The providers' own examples end in EXAMPLE."""
    for kind, pattern in _PATTERNS.items():
        yield from ((kind, found) for found in pattern.finditer(content) if not found[0].endswith(b"EXAMPLE"))
