"""The config's standing answers for single keys of a file."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from merge_system.analysis.contested import Contest, Contests
from merge_system.analysis.key_names import is_under_key, key_name
from merge_system.config.settings import Config, StandingAnswer, key_rules
from merge_system.git.versions import file_versions
from merge_system.plan.file_kinds import Nature
from merge_system.plan.sides import Side
from merge_system.plan.survey import FileChange, Survey
from merge_system.resolve.contents import Contents
from merge_system.resolve.overruling import Award, is_one_value, merge_with_awards
from merge_system.resolve.resolution import Resolution
from merge_system.text.draft import Draft
from merge_system.text.limits import BeyondLimits


def apply_key_rules(
    survey: Survey, config: Config, natures: Mapping[str, Nature], resolutions: Mapping[str, Resolution]
) -> dict[str, Resolution]:
    """New resolutions for the files in which both sides changed a key that the config gives to one of them."""
    if not any(rule.keys for rule in config.paths):
        return {}
    changed = {}
    for path, change in survey.files.items():
        rules = key_rules(config, change.own_names) if change.category == "C" and natures[path] != "binary" else []
        if not rules or (by_git := _gits_draft(survey, change, resolutions.get(path))) is None:
            continue
        inputs = file_versions(survey.blobs, change.versions).inputs()
        if resolution := merge_by_keys(path, inputs, natures[path], rules):
            changed[path] = replace(resolution, by_git=by_git)
    return changed


def merge_by_keys(path: str, inputs: Contents, nature: Nature, rules: Sequence[StandingAnswer]) -> Resolution | None:
    """None if the rules have nothing to decide."""
    with suppress(BeyondLimits, RecursionError):
        if awards := list(_awards(Contests(path, inputs).outermost, rules)):
            return merge_with_awards(path, inputs, nature, awards)
    return None


def _gits_draft(survey: Survey, change: FileChange, resolution: Resolution | None) -> Draft | None:
    """None if the file is no text, or if some of its edits follow code to another file."""
    if resolution:
        return None if resolution.elsewhere else resolution.by_git
    versions = file_versions(survey.blobs, change.versions, change.merged)
    if versions.unreadable or not (change.merged and change.merged.is_file):
        return None
    return Draft((versions.result.content,))


def _awards(contests: Sequence[Contest], rules: Sequence[StandingAnswer]) -> Iterator[Award]:
    """A value goes to one side whole. In a table, only the keys that both sides changed do."""
    for contest in contests:
        rule = _rule_for(contest, rules) if _is_value(contest) else None
        winner: Side = "fork" if rule and rule.answer == "fork" else "upstream"
        if rule is None or not is_one_value(contest, winner):
            yield from _awards(contest.inner, rules)
            continue
        reason = rule.reason or f"`keys` in the rule for {rule.match}"
        yield Award(contest, winner, "config", reason)


def _is_value(contest: Contest) -> bool:
    base, fork, upstream = contest.units
    if not key_name(contest.any_unit):
        return False
    if fork is None or upstream is None:
        return True
    if fork.tokens != upstream.tokens and (base is None or base.tokens not in (fork.tokens, upstream.tokens)):
        return True
    return not any(key_name(child) for child in (*fork.children, *upstream.children))


def _rule_for(contest: Contest, rules: Sequence[StandingAnswer]) -> StandingAnswer | None:
    """The last match wins. A unit that one side renamed is no longer that key."""
    units = [unit for unit in contest.units if unit]
    for rule in reversed(rules):
        if all(any(is_under_key(unit, key) for key in rule.keys) for unit in units):
            return rule
    return None
