"""The few lines with which a report opens: what the sync brings, and how far it has come."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from merge_system.decide.review import Review
from merge_system.git.history import count_commits
from merge_system.report.actors import describe_actor
from merge_system.report.outcome import Outcome
from merge_system.report.outline import StoryLine, Tone
from merge_system.report.patches import describe_conflicts, is_at_patch
from merge_system.report.totals import Totals, totals_of
from merge_system.scan.runner import Scan
from merge_system.text.display import count, one_line

_MAX_NAMED = 3
_BEST_TO_WORST = ("good", "plain", "warn", "bad")


def tell_story(outcome: Outcome, *, with_commits: bool = True) -> list[StoryLine]:
    """The text is safe to show. Counting commits starts git processes, and all else starts none."""
    if outcome.stage in ("up_to_date", "recovered", "paused"):
        return []
    totals = totals_of(outcome.review)
    return [
        StoryLine("Size", _size(outcome, totals, with_commits)),
        StoryLine("Conflicts", _conflicts(outcome, totals)),
        _needs_a_person(outcome, totals),
        _vetoes(outcome.review.scan, totals),
        _builds_and_tests(outcome),
    ]


def _size(outcome: Outcome, totals: Totals, with_commits: bool) -> str:
    upstream_files, fork_files = count(totals.upstream_files, "file"), count(totals.fork_files, "file")
    if is_at_patch(outcome.series):
        return f"This patch changes {fork_files}."
    if outcome.stage == "verified" and ".." in outcome.ref and not totals.fork_files:
        # A range without a sync is judged as if upstream had made its commits.
        return f"The range changes {upstream_files}."
    if not with_commits:
        return f"Upstream changed {upstream_files}, and the fork {fork_files}."
    repo, sides = outcome.review.plan.survey.repo, outcome.review.plan.survey.sides
    upstream_commits = count(count_commits(repo, sides.upstream, sides.base, *sides.bases), "commit")
    fork_commits = count(count_commits(repo, sides.fork, sides.upstream), "commit")
    text = f"Upstream changed {upstream_files} in {upstream_commits}, and the fork {fork_files} in {fork_commits}."
    if not sides.true_base:
        return text
    by_git = count(count_commits(repo, sides.upstream, *sides.bases), "commit")
    return f"{text} git, whose base is older, counts {by_git} from upstream."


def _conflicts(outcome: Outcome, totals: Totals) -> str:
    if by_patch := describe_conflicts(outcome.series):
        return by_patch
    if not totals.conflicts:
        return "git had no conflict."
    had = f"git had conflicts in {count(totals.conflicts, 'file')}"
    if outcome.stage == "verified" and not totals.open_conflicts:
        # Whoever made the merge has settled them, and the scanners say how well.
        vetoed = {veto.finding.path for veto in outcome.review.scan.vetoes} & outcome.review.plan.survey.git_conflicts
        return f"{had}, with a veto in {len(vetoed) or 'none'} of them."
    parts = [f"{number:,} settled by {describe_actor(actor)}" for actor, number in totals.settled_by.items()]
    if not parts:
        parts.append("none settled")
    parts.append(f"{totals.open_conflicts:,} open" if totals.open_conflicts else "none open")
    return f"{had}: {', '.join(parts)}."


def _needs_a_person(outcome: Outcome, totals: Totals) -> StoryLine:
    sentences = []
    if totals.questions:
        sentences.append(_questions(outcome.review, totals))
    if totals.vetoes:
        sentences.append(f"{count(totals.vetoes, 'veto', 'vetoes')} to fix or waive.")
    if totals.to_confirm:
        sentences.append(f"{count(totals.to_confirm, 'choice')} by an agent to confirm.")
    if outcome.series and outcome.series.stops:
        sentences.append(f"{count(outcome.series.stops, 'stop')} on the way.")
    if outcome.stage == "refused":
        sentences.append("The commit was refused.")
    if outcome.stage == "rolled_back":
        sentences.append(f"The {outcome.noun} was rolled back.")
    if not sentences:
        return StoryLine("Needs a person", "Nothing.", "good")
    return StoryLine("Needs a person", " ".join(sentences), "warn")


def _questions(review: Review, totals: Totals) -> str:
    text = f"{count(totals.questions, 'question')} about {count(totals.open_files, 'file')}"
    conflicts = review.plan.survey.git_conflicts
    clean = [question for question in review.questions.values() if question.path not in conflicts]
    if clean:
        text += f", of which git had no conflict in {len(clean):,}"
    recommended = [question for question in review.questions.values() if question.recommended]
    if recommended:
        text += f". An answer is recommended for {count(len(recommended), 'file')}"
    return f"{text}."


def _vetoes(scan: Scan, totals: Totals) -> StoryLine:
    tone: Tone = "plain"
    sentences = ["Nothing."]
    if totals.vetoes:
        tone = "bad"
        places = [_place(veto.finding.path) for veto in scan.vetoes]
        sentences = [f"{count(totals.vetoes, 'veto', 'vetoes')}, in {_name_first(places)}."]
    elif totals.waived:
        sentences = ["No veto is open."]
    if totals.waived:
        sentences.append(f"{count(totals.waived, 'finding was', 'findings were')} waived.")
    if totals.warnings:
        sentences.append(f"{count(totals.warnings, 'warning does', 'warnings do')} not block.")
    sentences += _unchecked(scan)
    return StoryLine("Vetoed", " ".join(sentences), tone)


def _place(path: str) -> str:
    return f"`{one_line(path)}`" if path else "the merge as a whole"


def _name_first(names: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(names))
    named = ", ".join(distinct[:_MAX_NAMED])
    if len(distinct) > _MAX_NAMED:
        return f"{named} and {len(distinct) - _MAX_NAMED:,} more"
    return named


def _unchecked(scan: Scan) -> Iterator[str]:
    """The gates that did not run have a line of their own."""
    if paths := {gap.path for _, gap in scan.unchecked if gap.path}:
        yield f"{count(len(paths), 'file')} could not be checked in full."
    if any(scanner != "gates" and not gap.path for scanner, gap in scan.unchecked):
        yield "Some checks did not run."


def _builds_and_tests(outcome: Outcome) -> StoryLine:
    label = "Builds and tests"
    config, scan = outcome.review.plan.config, outcome.review.scan
    if outcome.stage == "rolled_back":
        return StoryLine(label, f"The check after the {outcome.noun} ran and failed.", "bad")
    if not config.gates and config.after_merge:
        return StoryLine(label, f"No gate is configured, only a check after the {outcome.noun}.", "warn")
    if not config.gates:
        return StoryLine(label, "None ran: no gate is configured.", "warn")
    names_by_result: dict[tuple[Tone, str], list[str]] = defaultdict(list)
    for gate in config.gates:
        names_by_result[_gate_result(scan, gate.name)].append(f"`{one_line(gate.name)}`")
    sentences = [f"{', '.join(names)}: {text}." for (_, text), names in names_by_result.items()]
    if not any(_has_run(scan, gate.name) for gate in config.gates):
        sentences.insert(0, "None ran.")
    worst = max((tone for tone, _ in names_by_result), key=_BEST_TO_WORST.index)
    return StoryLine(label, " ".join(sentences), worst)


def _has_run(scan: Scan, gate: str) -> bool:
    """Each run of a gate leaves a log."""
    return any(log.label == f"{gate}, result" for log in scan.logs)


def _gate_result(scan: Scan, gate: str) -> tuple[Tone, str]:
    findings = [reported for reported in scan.findings if f"gate:{gate}" in reported.finding.tags]
    prefix = f"gate {gate}: "
    gaps = [gap.reason.removeprefix(prefix) for _, gap in scan.unchecked if gap.reason.startswith(prefix)]
    if any(reported.blocks for reported in findings):
        return "bad", "failed"
    if any(reported.finding.severity == "veto" for reported in findings):
        return "warn", "failed, which was waived"
    if not _has_run(scan, gate):
        return "warn", one_line(gaps[0]) if gaps else "had nothing to run"
    if findings:
        return "warn", "ran, with new warnings"
    if gaps:
        return "warn", "ran, but could not check everything"
    return "good", "ran, with no new failure"
