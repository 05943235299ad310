"""The config's `upstream`: the branch that plain `merge sync` fetches and merges."""

import re

from msgspec import Struct

# What `git check-ref-format` forbids, and a leading dash, which git would take for an option.
_NOT_IN_REF = re.compile(r"[ ~^:?*\[\\]|\.\.|@\{|//|^[-/]|[/.]$|(?:^|/)\.|\.lock(?:/|$)")
_SCHEMES = ("https", "http", "ssh", "git", "file")


class Upstream(Struct, frozen=True):
    """Without `remote` and `url`, `branch` is a name such as upstream/main."""

    branch: str
    remote: str = ""
    url: str = ""
    prefix: str = ""

    def __post_init__(self) -> None:
        check_ref_name(self.branch)
        if self.remote and self.url:
            raise ValueError("upstream takes a remote or a url, not both.")
        if self.remote:
            check_ref_name(self.remote)
        if self.url:
            _check_url(self.url)
        if self.prefix.startswith("/") or ".." in self.prefix.split("/"):
            raise ValueError(f"'{self.prefix}' must be a relative path that stays inside the repository.")


def can_name_ref(name: str) -> bool:
    return name.isprintable() and not _NOT_IN_REF.search(name)


def check_ref_name(name: str) -> None:
    if ":" in name:
        raise ValueError(f"'{name}' is no branch. For a URL, write upstream: {{url: URL, branch: main}}.")
    if not can_name_ref(name):
        raise ValueError(f"'{name}' cannot name a remote or a branch. Write it as in upstream/main.")


def _check_url(url: str) -> None:
    """For `NAME::address` and for an unknown `NAME://`, git starts the program git-remote-NAME."""
    scheme = re.match(r"([\w+.-]*)(::|://)", url)
    names_program = scheme is not None and (scheme[2] == "::" or scheme[1] not in _SCHEMES)
    if names_program or not url.isprintable() or re.search(r"(?:^|://|@)-", url):
        raise ValueError(f"'{url}' is not a plain URL. Use a path, user@host:path, or one of {', '.join(_SCHEMES)}.")
