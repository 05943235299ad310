"""Standing answers that the fork's earlier syncs suggest: keys that it keeps, and folders that it keeps out."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from merge_system.analysis.key_names import key_name, short_key_path
from merge_system.analysis.matching import Matching
from merge_system.analysis.reading import read_versions
from merge_system.analysis.units import Unit
from merge_system.config.settings import StandingAnswer
from merge_system.git import history
from merge_system.git.objects import Blobs, Tree, list_tree
from merge_system.git.repo import Repo
from merge_system.onboard.project import is_auxiliary, literal_pattern
from merge_system.onboard.suggestions import SuggestedAnswer
from merge_system.plan.file_kinds import file_type, is_lock_file, is_manifest, path_words
from merge_system.plan.syncs import Sync, find_syncs, guess_upstream
from merge_system.resolve.earlier_syncs import edits_to_lacked_files, only, read_merges, upstream_edits
from merge_system.resolve.unit_history import FIRM, MAX_MERGES, UnitHistory
from merge_system.resolve.unit_precedent import is_identity
from merge_system.text.diff import is_binary
from merge_system.text.display import count
from merge_system.text.limits import BeyondLimits
from merge_system.text.names import folders

_RECENT_SYNCS = 8
_MAX_FILES = 30
_MAX_BYTES = 100_000
_MAX_KEYS = 12
_OWN_KEY = re.compile(r"(?:(?:workspace\.)?package\.|project\.|tool\.poetry\.)?(?:name|version)")
_SETTINGS_WORDS = frozenset("version brand branding constants const consts about theme colors colours init".split())


class Past(NamedTuple):
    """The fork's syncs, the newest first. `base` is upstream's tree as the fork last took it."""

    repo: Repo
    blobs: Blobs
    syncs: Sequence[Sync]
    base: Tree
    fork: Tree

    @property
    def changed(self) -> list[str]:
        """The files of upstream's that the fork has in a version of its own."""
        return [path for path, entry in self.fork.items() if self.base.get(path, entry) != entry]


def read_past(repo: Repo, upstream: str | None) -> Past | None:
    """None where no upstream is known, or it shares no history with the fork."""
    tip = repo.find_commit("HEAD")
    if tip is None:
        return None
    theirs = repo.find_commit(upstream) if upstream else guess_upstream(repo, tip)
    bases = history.merge_bases(repo, tip, theirs) if theirs else []
    if theirs is None or not bases:
        return None
    syncs = find_syncs(repo, tip, theirs)[:MAX_MERGES]
    base = syncs[0].upstream if syncs else bases[0]
    return Past(repo, Blobs(repo), syncs, list_tree(repo, base), list_tree(repo, tip))


def suggest_answers(past: Past) -> Iterator[SuggestedAnswer]:
    yield from _suggest_keys(past)
    yield from _suggest_keep_out(past)


def _suggest_keys(past: Past) -> Iterator[SuggestedAnswer]:
    paths = sorted(filter(_may_hold_settings, past.changed), key=lambda path: (path.count("/"), path))[:_MAX_FILES]
    merges = read_merges(past.repo, upstream_edits(past.repo, past.syncs, paths), MAX_MERGES)
    for path in paths:
        earlier = UnitHistory(past.blobs, path, merges.get(path, ()))
        firm, possible = [], []
        with suppress(BeyondLimits, RecursionError):
            for unit in _replaced_values(past, path):
                key, times = short_key_path(unit), earlier.times_kept(unit, is_deleted=False)
                if times >= FIRM:
                    firm.append(key)
                elif (times and is_identity(unit)) or (is_manifest(path) and _OWN_KEY.fullmatch(key)):
                    possible.append(key)
        if firm:
            yield SuggestedAnswer(_for_keys(path, firm), note=f"The last {FIRM} syncs that changed these kept yours.")
        if possible:
            yield SuggestedAnswer(
                _for_keys(path, possible), "you have your own value, but few syncs show that it stays."
            )


def _for_keys(path: str, keys: Sequence[str]) -> StandingAnswer:
    return StandingAnswer(literal_pattern(path), "fork", keys=tuple(dict.fromkeys(keys))[:_MAX_KEYS])


def _may_hold_settings(path: str) -> bool:
    if is_auxiliary(path) or is_lock_file(path) or file_type(path) == "prose":
        return False
    return file_type(path) != "source" or not _SETTINGS_WORDS.isdisjoint(path_words(posixpath.basename(path)))


def _replaced_values(past: Past, path: str) -> Iterator[Unit]:
    """Upstream's keys of one line, to which the fork gives another value."""
    texts = [past.blobs.content(tree[path]) for tree in (past.base, past.fork)]
    if any(len(text) > _MAX_BYTES or is_binary(text) for text in texts):
        return
    base, fork = read_versions(path, texts)
    made = Matching(base, fork)
    pending = list(reversed(base.children))
    while pending:
        unit = pending.pop()
        own = made.new(unit, moves=False)
        if own is None or own.is_like(unit):
            continue
        if own.tokens == unit.tokens:
            pending += reversed(unit.children)
        elif len(unit.lines) == 1 and key_name(unit) == key_name(own) and _can_be_written(unit):
            yield unit


def _can_be_written(unit: Unit) -> bool:
    """Whether a config can name it, and would mean it alone."""
    key = short_key_path(unit)
    if not key_name(unit) or not key.isprintable() or "*" in key or "?" in key:
        return False
    try:
        StandingAnswer("*", "fork", keys=(key,))
    except ValueError:
        return False
    return not any(owner.is_list_item or owner.kind == "block_sequence_item" for owner in unit.owners())


def _suggest_keep_out(past: Past) -> Iterator[SuggestedAnswer]:
    for folder, syncs in sorted(_declined_folders(past).items()):
        rule = StandingAnswer(literal_pattern(folder) + "/**", "keep-out")
        inherited = (path for path in past.base if path.startswith(f"{folder}/"))
        shared = [path for path in inherited if past.fork.get(path) == past.base[path]]
        if shared:
            yield SuggestedAnswer(rule, f"it would also hold back upstream's changes to {shared[0]}.")
        elif len(syncs) < FIRM:
            yield SuggestedAnswer(rule, "only one recent sync left out upstream's files here.")
        else:
            yield SuggestedAnswer(rule, note=f"{count(len(syncs), 'recent sync')} left out upstream's files here.")


def _declined_folders(past: Past) -> dict[str, set[Sync]]:
    """The folders in which recent syncs left out files and took nothing, each with those syncs."""
    repo, syncs = past.repo, past.syncs[:_RECENT_SYNCS]
    left_out = {}
    for path, merges in read_merges(repo, edits_to_lacked_files(repo, syncs), _RECENT_SYNCS).items():
        if path not in past.fork and all(merge.declined for merge in merges):
            left_out[path] = {merge.sync for merge in merges}
    tops = {path.partition("/")[0] for path in left_out if "/" in path}
    if not tops:
        return {}
    edits = only(upstream_edits(repo, syncs, None), lambda path, _edit: path.partition("/")[0] in tops)
    taken: set[str] = set()
    for path, merges in read_merges(repo, edits, _RECENT_SYNCS).items():
        if any(merge.result != merge.fork for merge in merges):
            taken.update(folders(path))
    by_widest = defaultdict(list)
    for path in left_out:
        if widest := next((folder for folder in folders(path) if folder not in taken), None):
            by_widest[widest].append(path)
    found = {}
    for paths in by_widest.values():
        # The evidence reaches no further than the folder that holds these files.
        folder = posixpath.commonpath(list(map(posixpath.dirname, paths)))
        found[folder] = set().union(*(left_out[path] for path in paths))
    return found
