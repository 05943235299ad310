"""Precedent by unit: a fork that has always kept its own version, name or colour keeps it, and nothing else."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from merge_system.analysis.changes import all_tokens, definition_of
from merge_system.analysis.contested import Contest, Contests
from merge_system.analysis.key_names import key_name, key_path
from merge_system.analysis.tokens import Tokens
from merge_system.analysis.units import Unit, line_counts
from merge_system.config.settings import Config, standing_rule
from merge_system.git.versions import file_versions
from merge_system.plan.file_kinds import Classifier, Nature, file_type, path_words
from merge_system.plan.survey import FileChange, Survey
from merge_system.resolve.overruling import Award, is_one_value, merge_with_awards
from merge_system.resolve.precedent import Precedent, only_edits_replaced
from merge_system.resolve.resolution import Resolution, Step
from merge_system.resolve.unit_history import FIRM, MAX_MERGES, UnitHistory
from merge_system.text.diff import hunks, word_set
from merge_system.text.limits import BeyondLimits
from merge_system.text.regexes import lazy_regex

# Keys that say what the product is called or how it looks. Their value is one thing, however many words it has.
_IDENTITY = frozenset("version name title description color colour author homepage publisher".split())
# Any other word may make it a setting, as in `allowed_host_name` or `version_command`.
_IDENTITY_ONLY = _IDENTITY | frozenset(
    "accent app application background brand build bundle code display full long marketing package primary product "
    "project secondary short site string theme".split()
)
_LITERAL = lazy_regex(rb"[\0\d#]|v\d|[0-9a-fA-F]{3,8}\Z")
_HAS_LITERAL = lazy_regex(rb"[\d\"'#]")
_CALL = lazy_regex(rb"[a-zA-Z_]\(\s*[a-zA-Z_)]|\b(?:if|for|while|import)\b")


class _Kept(NamedTuple):
    """Where it `is_firm`, the precedent settles the unit. Otherwise it only recommends."""

    award: Award
    is_firm: bool


def apply_unit_precedents(
    survey: Survey,
    config: Config,
    natures: Mapping[str, Nature],
    resolutions: Mapping[str, Resolution],
    precedent: Precedent,
) -> dict[str, Resolution]:
    """New resolutions for the files that have a precedent, and for which the config has no answer."""
    disputed = {}
    for path, resolution in resolutions.items():
        if natures[path] != "text" or resolution.rulings or standing_rule(config, survey.files[path].own_names):
            continue
        if lines := _disputed_lines(path, resolution):
            disputed[path] = lines
    paths = precedent.with_recent_lines(disputed, MAX_MERGES)
    changed = {}
    for path, merges in precedent.merges_of(paths, MAX_MERGES).items():
        change, history = survey.files[path], UnitHistory(survey.blobs, path, merges)
        classifier = Classifier(config, survey.attributes)
        with suppress(BeyondLimits, RecursionError):
            kept = list(_kept_units(survey, change, history, classifier))
            if kept:
                changed[path] = _resolve(survey, change, resolutions[path], kept)
    return changed


def _disputed_lines(path: str, resolution: Resolution) -> set[bytes]:
    """The base's lines in git's conflicts that a precedent may concern. Most files have none, and are not parsed."""
    # A fork's own version number stands even where upstream's is higher.
    has_higher_version = any(step.rule == "higher-version" for step in resolution.steps)
    if resolution.by_git is None or resolution.elsewhere or not (resolution.open_regions or has_higher_version):
        return set()
    is_source = file_type(path) == "source"
    lines = set()
    for region in resolution.by_git.regions:
        replaced = set(region.base.splitlines()) - set(region.fork.splitlines())
        if is_source:
            replaced -= set(region.upstream.splitlines())
            replaced = {line for line in replaced if _HAS_LITERAL.search(line) and not _CALL.search(line)}
        lines |= replaced
    return lines


def _kept_units(survey: Survey, change: FileChange, history: UnitHistory, classifier: Classifier) -> Iterator[_Kept]:
    path = change.path
    contests = Contests(path, file_versions(survey.blobs, change.versions).inputs())
    is_source = file_type(path) == "source"
    for contest in contests.innermost():
        base, fork, upstream = contest.units
        if base is None or upstream is None or not is_one_value(contest, "fork"):
            continue
        if fork is None:
            # Upstream's edit to code that the fork dropped may be a fix that its replacement needs too.
            is_eligible = not is_source and _is_gone(contests, base)
        elif is_source:
            is_eligible = _is_constant(base, fork, upstream)
        else:
            is_eligible = not (base.children or fork.children) or _leaves_nothing_to_take(path, contests, contest)
        if is_eligible and (times := history.times_kept(base, is_deleted=fork is None)):
            is_sensitive = classifier.is_sensitive(change) or classifier.has_sensitive_word(key_path(base))
            is_firm = not is_sensitive and times >= FIRM and _leaves_nothing_to_take(path, contests, contest)
            yield _Kept(Award(contest, "fork", "precedent", "earlier syncs chose the same way"), is_firm)


def _is_gone(contests: Contests, unit: Unit) -> bool:
    """Whether the fork has neither the unit, in any place, nor most of the lines that were only in it."""
    if contests.by_fork.new(unit):
        return False
    in_base, in_fork = unit.file.line_counts, contests.roots[1].file.line_counts
    own = [line for line, times in line_counts(unit.text).items() if in_base[line] == times and word_set(line)]
    return len([line for line in own if line in in_fork]) * 2 < max(1, len(own))


def _is_replaced(contests: Contests, unit: Unit) -> bool:
    """Whether the fork has added anything to the owner of a unit that it lacks."""
    owner = contests.by_fork.new(unit.parent)
    return owner is None or any(contests.by_fork.old(child, moves=False) is None for child in owner.children)


def _is_constant(base: Unit, fork: Unit, upstream: Unit) -> bool:
    """Whether it is named, stands outside any function, and differs only in strings and numbers."""
    if not key_name(base) or definition_of(base):
        return False
    old, ours, theirs = (set(all_tokens(unit)) for unit in (base, fork, upstream))
    return all(map(_LITERAL.match, (old ^ ours) | (old ^ theirs)))


def _leaves_nothing_to_take(path: str, contests: Contests, contest: Contest) -> bool:
    """Whether upstream only changed what the fork replaces or is without. More words may be a new flag or host."""
    base, fork, upstream = contest.units
    assert base and upstream
    if fork is None:
        # A line or a block that seems to be deleted may have been replaced, as `FROM a` by `FROM b/c`.
        is_key = base.kind.endswith(("pair", "setting", "table"))
        return is_key or not _is_replaced(contests, base) or _is_one_for_one(all_tokens(base), all_tokens(upstream))
    if all(map(is_identity, (base, fork, upstream))) and _IDENTITY_ONLY.issuperset(path_words(key_name(base))):
        return True
    if not _is_one_for_one(all_tokens(base), all_tokens(upstream)):
        return False
    return only_edits_replaced(path, base.text, fork.text, upstream.text)


def is_identity(unit: Unit) -> bool:
    """Whether it is a plain key for a version, a name or the like."""
    is_plain = len(unit.lines) == 1 and all(child.kind == "Attribute" for child in unit.children)
    return is_plain and not _IDENTITY.isdisjoint(path_words(key_name(unit)))


def _is_one_for_one(old: Tokens, new: Tokens) -> bool:
    return all(hunk.old_end - hunk.old_start == hunk.new_end - hunk.new_start for hunk in hunks(old, new))


def _resolve(survey: Survey, change: FileChange, earlier: Resolution, kept: list[_Kept]) -> Resolution:
    """Firm precedents are filled in. With the others too, the result is recommended."""
    inputs = file_versions(survey.blobs, change.versions).inputs()
    resolution = earlier
    if firm := [unit.award for unit in kept if unit.is_firm]:
        merged = merge_with_awards(change.path, inputs, "text", firm)
        # The rules may have had a better base than git's, and have left less open.
        if merged and merged.draft and earlier.draft and merged.draft.open_lines <= earlier.draft.open_lines:
            resolution = replace(merged, by_git=earlier.by_git)
    if resolution.is_settled or len(firm) == len(kept):
        return resolution
    likely = merge_with_awards(change.path, inputs, "text", [unit.award for unit in kept])
    if likely is None or likely.draft is None:
        return resolution
    proposal = likely.draft.render() if likely.is_settled else likely.proposal
    if proposal is None:
        return resolution
    others = (step for step in likely.steps if step.rule != "precedent")
    return replace(resolution, proposal=proposal, steps=(Step("likely-precedent"), *others))
