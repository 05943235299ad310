"""Paths that compete for one module name, or one name on disk."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

from merge_system.config.settings import ModuleRule
from merge_system.plan.sides import SIDES
from merge_system.plugin import Finding, ScanContext
from merge_system.scan.account.memo import digest, once
from merge_system.text.regexes import lazy_regex

_BUILT_IN = (
    ModuleRule((".ts", ".tsx", ".js", ".jsx"), "index"),
    ModuleRule((".mts", ".mjs")),
    ModuleRule((".cts", ".cjs")),
    ModuleRule((".py",), "__init__"),
    ModuleRule((".rs",), "mod"),
    ModuleRule((".java", ".kt", ".groovy")),
    ModuleRule((".scss", ".sass"), "_index"),
)
_ANDROID_RESOURCE = lazy_regex(r"(.*(?:^|/)res/(?:drawable|mipmap|raw|font)[^/]*/[^/.]+)\.[^/]+")


class _Claim(NamedTuple):
    name: str
    why: str


def _claims(path: str, rules: Sequence[ModuleRule]) -> Iterator[_Claim]:
    folded = unicodedata.normalize("NFC", path).casefold()
    yield _Claim(folded, "are one file on macOS and Windows")
    for rule in rules:
        if path.endswith(rule.extensions) and not path.endswith(".d.ts"):
            module = _module_of(path, rule)
            why = f"both answer to the module name {module.rpartition('/')[2]}"
            yield _Claim(f"{module} {rule.extensions[0]}", why)
    if "res/" in path and (found := _ANDROID_RESOURCE.fullmatch(path)):
        yield _Claim(found[1], "are one Android resource")


def _module_of(path: str, rule: ModuleRule) -> str:
    """The name by which the file is imported, with its folder."""
    extension = max((ending for ending in rule.extensions if path.endswith(ending)), key=len)
    stem = path.removesuffix(extension)
    if path.endswith((".java", ".kt")):
        # src/main/java and src/main/kotlin are compiled together.
        stem = re.sub(r"(src/\w+)/(?:java|kotlin)/", r"\1/", stem)
    if path.endswith((".scss", ".sass")) and not stem.endswith("/_index"):
        # The partial `_a.scss` is imported as `a`.
        stem = re.sub(r"(^|/)_([^/]*)$", r"\1\2", stem)
    return stem.removesuffix(f"/{rule.index}") if rule.index else stem


def competing_names(context: ScanContext) -> list[Finding]:
    paths = digest(sorted(context.result.keys() ^ context.upstream.keys()))
    return once(context, "competing names", lambda: list(_new_pairs(context)), paths)


def _new_pairs(context: ScanContext) -> Iterator[Finding]:
    """A pair is new only if each parent lacks one of the two."""
    not_in_fork = context.result.keys() - context.fork.keys()
    not_in_upstream = context.result.keys() - context.upstream.keys()
    if not not_in_fork or not not_in_upstream:
        return
    rules = (*_BUILT_IN, *context.config.shadow.modules)
    # A file that neither parent has can compete with any other.
    candidates = context.result.keys() if not_in_fork & not_in_upstream else not_in_fork | not_in_upstream
    for group in _shared_claims(candidates, rules):
        for (own, claim), (theirs, _) in product(group, group):
            is_new_pair = own in not_in_upstream and theirs in not_in_fork and own != theirs
            if is_new_pair and not _competed_before(context, rules, own, theirs):
                yield Finding(own, f"{own} and {theirs} {claim.why}", key=theirs, related=(theirs,))
                break


def _shared_claims(paths: Iterable[str], rules: Sequence[ModuleRule]) -> list[list[tuple[str, _Claim]]]:
    """For each name that several paths claim, those paths with their claims."""
    claimants: dict[str, list[tuple[str, _Claim]]] = defaultdict(list)
    for path in sorted(paths):
        for claim in _claims(path, rules):
            claimants[claim.name].append((path, claim))
    return [group for group in claimants.values() if len(group) > 1]


def _competed_before(context: ScanContext, rules: Sequence[ModuleRule], *paths: str) -> bool:
    """Whether the same two files competed in a parent, before their folder was renamed."""
    for side in SIDES:
        names = [context.changes[path].name(side) if path in context.changes else path for path in paths]
        own, theirs = ({claim.name for claim in _claims(name, rules)} if name else set() for name in names)
        if own & theirs:
            return True
    return False
