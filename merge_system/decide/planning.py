"""Building a `Plan` from git's merge and from what the resolvers made of its conflicts."""

from collections.abc import Mapping

from merge_system.config.settings import Config
from merge_system.decide.decisions import Decisions, Plan, standing_answers
from merge_system.decide.questions import ask_questions, carried_edits, working_entry
from merge_system.decide.remembered import recall
from merge_system.decide.review import LOSS_SCANNER, propose, scan_tree
from merge_system.decide.route import as_answered, route
from merge_system.git.objects import edited
from merge_system.git.repo import Repo
from merge_system.plan.file_kinds import Classifier, Nature
from merge_system.plan.sides import Sides
from merge_system.plan.starting_point import survey_merge
from merge_system.plan.survey import Survey
from merge_system.resolve.precedent import Precedent
from merge_system.resolve.resolution import Resolution
from merge_system.resolve.resolvers import read_conflicts
from merge_system.system.progress import Progress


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
    standing = remembered.then(standing_answers(config, files, questions))
    for path in standing.answers:
        if path in files:
            files[path] = as_answered(files[path], config)
    return Plan(survey, config, files, questions, edited(survey.merged, edits), standing)


def plan_without_resolvers(repo: Repo, sides: Sides, config: Config, progress: Progress) -> Plan:
    """Enough to judge a result that someone else made."""
    progress("Surveying both sides")
    survey = survey_merge(repo, sides, config)
    natures = Classifier(config, survey.attributes).natures(survey.files.values(), survey.blobs)
    return build_plan(survey, config, natures, read_conflicts(survey, natures), None)


def vetoed_resolutions(plan: Plan, resolutions: Mapping[str, Resolution]) -> dict[str, Resolution]:
    """The resolutions that lose a change, each turned back into a question. No resolver is exempt from the scan."""
    if not any(resolution.must_lose_nothing for resolution in resolutions.values()):
        return {}
    # A resolver that follows moved code also writes to other files, and answers for those too.
    written_by = {path: path for path in resolutions}
    for path, resolution in resolutions.items():
        written_by |= dict.fromkeys(resolution.elsewhere, path)

    proposal = propose(plan, Decisions())
    vetoed = {}
    # Backwards, so that the reason given is the file's most important veto.
    for veto in reversed(scan_tree(plan, proposal.tree, proposal.undecided, (LOSS_SCANNER,)).vetoes):
        source = written_by.get(veto.finding.path)
        if source and resolutions[source].must_lose_nothing and source not in plan.standing.answers:
            reason = f"in what the rules made of it, {veto.finding.message}"
            vetoed[source] = resolutions[source].demoted(reason, vetoed=True)
    return vetoed
