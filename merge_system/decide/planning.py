"""Building a `Plan` from git's merge and from what the resolvers make of its conflicts."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from msgspec.structs import replace

from merge_system.config.settings import CONFIG_PATH, Config
from merge_system.decide.blame import blame
from merge_system.decide.decisions import Decisions, Plan, standing_answers
from merge_system.decide.precedents import recall
from merge_system.decide.questions import ask_questions, carried_edits, working_entry
from merge_system.decide.review import LOSS_SCANNER, SCANNER_OBJECTED, propose, scan_tree
from merge_system.decide.route import as_answered, route
from merge_system.git.objects import Edits, edited
from merge_system.git.repo import Repo
from merge_system.plan.file_kinds import Classifier, Nature
from merge_system.plan.sides import Sides
from merge_system.plan.starting_point import survey_merge
from merge_system.plan.survey import Survey
from merge_system.resolve.machine_made import settle_machine_made
from merge_system.resolve.precedent import Precedent
from merge_system.resolve.resolution import Resolution
from merge_system.resolve.resolvers import read_conflicts, resolve
from merge_system.resolve.standing_keys import apply_key_rules
from merge_system.resolve.track_record import apply_track_records
from merge_system.resolve.unit_precedent import apply_unit_precedents
from merge_system.scan.context import build_context
from merge_system.scan.look_ahead import offer_look_ahead
from merge_system.scan.runner import Reported
from merge_system.scan.scanners import built_in_scanners, load_scanners
from merge_system.system.progress import Progress


def make_plan(repo: Repo, sides: Sides, config: Config, progress: Progress) -> Plan:
    """Let git merge, settle conflicts by rule, and make a question of each that is left."""
    survey, natures = _survey(repo, sides, config, progress)
    if ahead := offer_look_ahead(survey):
        conflicted = [path for path, change in survey.files.items() if change.conflicted]
        merged = survey.merged
        ahead.prepare(build_context(survey, config, natures, merged, by_rule=merged, undecided=conflicted))

    progress("Resolving conflicts")
    resolutions = resolve(survey, config, natures)
    contested = {path for path, found in resolutions.items() if found.steps or survey.files[path].conflicted}
    precedent = Precedent(survey, contested - {CONFIG_PATH})
    resolutions |= apply_key_rules(survey, config, natures, resolutions)
    resolutions |= apply_unit_precedents(survey, config, natures, resolutions, precedent)
    resolutions |= apply_track_records(survey, natures, resolutions, precedent)
    resolutions |= settle_machine_made(survey, config, natures, resolutions, precedent)

    progress("Scoring risk")
    plan = build_plan(survey, config, natures, resolutions, precedent)

    progress("Checking what the rules settled")
    if vetoed := vetoed_resolutions(plan, resolutions):
        return build_plan(survey, config, natures, resolutions | vetoed, precedent)
    return plan


def _survey(repo: Repo, sides: Sides, config: Config, progress: Progress) -> tuple[Survey, dict[str, Nature]]:
    progress("Surveying both sides")
    with ThreadPoolExecutor(1) as pool:
        # The survey mostly waits for git.
        pool.submit(load_scanners, built_in_scanners())
        survey = survey_merge(repo, sides, config)
    return survey, Classifier(config, survey.attributes, survey.prefix).natures(survey.files.values(), survey.blobs)


def build_plan(
    survey: Survey,
    config: Config,
    natures: Mapping[str, Nature],
    resolutions: Mapping[str, Resolution],
    precedent: Precedent | None,
) -> Plan:
    """Score each file's risk, ask the questions, and take the answers that the config or an earlier sync gives."""
    files = route(survey, config, natures, resolutions)
    questions = ask_questions(survey, files)

    edits = {path: working_entry(survey.blobs, files[path]) for path in resolutions}
    for path, resolution in resolutions.items():
        if resolution.is_settled:
            edits |= carried_edits(survey, files[path])
    for question in questions.values():
        edits |= question.pending

    remembered = Decisions()
    if precedent:
        questions, remembered = recall(survey, precedent, questions)
    standing = remembered.then(standing_answers(survey, config, files, questions))
    for path in standing.answers:
        if path in files:
            files[path] = as_answered(files[path], config)
    return Plan(survey, config, files, questions, edited(survey.merged, edits), standing)


def plan_without_resolvers(repo: Repo, sides: Sides, config: Config, progress: Progress) -> Plan:
    """Enough to judge a result that someone else made."""
    survey, natures = _survey(repo, sides, config, progress)
    resolutions = read_conflicts(survey, natures)
    for path, by_keys in apply_key_rules(survey, config, natures, resolutions).items():
        resolutions[path] = Resolution(by_keys.by_git, by_git=by_keys.by_git, rulings=by_keys.rulings)
    return build_plan(survey, config, natures, resolutions, None)


def vetoed_resolutions(plan: Plan, resolutions: Mapping[str, Resolution]) -> dict[str, Resolution]:
    """What rules or precedent settled and a scanner vetoes, each turned back into a question."""
    by_rule = _settled_by_rule(plan, resolutions)
    by_precedent = _settled_by_precedent(plan)
    if not by_rule and not by_precedent:
        return {}
    proposal = propose(plan, Decisions())
    vetoes = scan_tree(plan, proposal.tree, proposal.undecided).vetoes

    vetoed = {}
    # The fault may be repaired in another file, so these become recommendations, which each review checks anew.
    for path in blame(plan, by_rule, vetoes):
        if resolutions[path].is_settled:
            vetoed[path] = resolutions[path].demoted(SCANNER_OBJECTED)
    for path, veto in _first_losses(by_rule, vetoes).items():
        reason = f"in what the rules made of it, {veto.finding.message}"
        vetoed[path] = resolutions[path].demoted(reason, vetoed=True)
    # Precedent also falls back to recommending. Like any answer, it accepts what it drops.
    faults = [veto for veto in vetoes if not veto.finding.loss or veto.finding.is_firm]
    for path in blame(plan, by_precedent, faults):
        vetoed[path] = replace(resolutions.get(path, Resolution()), vetoed=True)
    return vetoed


def _settled_by_rule(plan: Plan, resolutions: Mapping[str, Resolution]) -> dict[str, Edits]:
    """A resolver that follows moved code also writes to other files, and answers for those too."""
    settled: dict[str, Edits] = {}
    for path, resolution in resolutions.items():
        if not resolution.must_lose_nothing or path in plan.standing.answers:
            continue
        if resolution.is_settled:
            settled[path] = {name: plan.tree.get(name) for name in (path, *resolution.elsewhere)}
        else:
            settled[path] = plan.options(path).get("proposal", {})
    return settled


def _settled_by_precedent(plan: Plan) -> dict[str, Edits]:
    settled = {}
    for path, question in plan.questions.items():
        answer = plan.standing.answers.get(path)
        if answer and answer.source == "precedent":
            settled[path] = question.options[answer.choice]
    return settled


def _first_losses(settled: Mapping[str, Edits], vetoes: Sequence[Reported]) -> dict[str, Reported]:
    """A rule must keep its files whole and sound, also outside the conflicts."""
    written_by = {name: path for path, edits in settled.items() for name in edits}
    losses: dict[str, Reported] = {}
    for veto in vetoes:
        if veto.scanner == LOSS_SCANNER and veto.finding.path in written_by:
            losses.setdefault(written_by[veto.finding.path], veto)
    return losses
