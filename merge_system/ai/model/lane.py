"""The model lane: the executor proposes, the scanners and the judge may refuse, and the analyst explains."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from merge_system.ai.contract import Proposal, Trial, try_proposal
from merge_system.ai.guardrails import Secrecy, may_apply
from merge_system.ai.model import cache, roles
from merge_system.ai.model.attempts import Case
from merge_system.ai.model.calls import Calls
from merge_system.ai.model.cases import case_for
from merge_system.ai.model.client import Prompt, Unavailable
from merge_system.ai.model.edits import content_to_edit, why_not_repairable
from merge_system.ai.model.feedback import (
    explained_in,
    may_be_explained,
    plain_fault,
    reasons_for_the_judge,
    veto_fault,
)
from merge_system.ai.model.prompt_context import MAX_CHARACTERS, Briefs
from merge_system.ai.model.repair_context import related_files
from merge_system.ai.model.replies import Malformed
from merge_system.ai.plain_joins import is_plain_join
from merge_system.config.settings import Model
from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.model_advice import Advice, NoProposal, proposed_edits
from merge_system.decide.question_details import read_histories
from merge_system.decide.questions import Question
from merge_system.decide.review import review_plan
from merge_system.decide.route import RoutedFile
from merge_system.git.objects import Entry
from merge_system.scan.runner import Reported
from merge_system.system.cache import remove_old
from merge_system.text.display import count

_DEFAULT_REASON = "to resolve the conflict"


class Lane:
    """Works on the open and the risky files, except those in `settled`, which the model has seen before.

    `withheld` says why a file is kept from the executor, by path.
    """

    def __init__(
        self,
        plan: Plan,
        settings: Model,
        decisions: Decisions,
        settled: Collection[str] = (),
        calls: Calls | None = None,
    ) -> None:
        self._plan, self._decisions = plan, decisions
        self._calls = calls or Calls(settings)
        self._briefs = Briefs(plan)
        self._secrecy = Secrecy(plan, plan.result(decisions))
        self._advice: dict[str, Advice] = {}
        self._cases: list[Case] = []
        self._to_analyse: dict[str, Prompt] = {}
        self.withheld: dict[str, str] = {}

        files = _files_for_the_model(plan, decisions, settled)
        questions = _as_shown(plan, decisions, files)
        self._secrecy.prefetch(name for file in files for name in file.change.names)
        read_histories(plan.survey, [file.change for file in files])
        for file in files:
            if question := questions.get(file.change.path):
                self._add_question(question)
            if file.change.fork and file.change.upstream:
                self._add_analysis(file)

    def _add_question(self, question: Question) -> None:
        found = case_for(question, self._briefs, self._secrecy)
        if not isinstance(found, NoProposal):
            self._cases.append(found)
            return
        self._advice[question.path] = Advice(no_proposal=found)
        if found.kind != "not_asked":
            self.withheld[question.path] = self._secrecy.withheld(question.path) or found.detail

    def _add_analysis(self, file: RoutedFile) -> None:
        change, path = file.change, file.change.path
        if reason := self._secrecy.withheld(path):
            self.withheld[path] = reason
            return
        if self._calls.settings.roles.analyst == "off":
            return
        draft = self._plan.questions[path].draft if file.ask == "conflict" else None
        if draft:
            brief = self._briefs.conflicts(change, draft)
        else:
            brief = self._briefs.changes(change, self._plan.tree.get(path))
        if len(brief) <= MAX_CHARACTERS:
            self._to_analyse[path] = roles.analyst_prompt(brief)

    def first_prompts(self) -> list[tuple[str, Prompt]]:
        """Later prompts add the model's own answers, the scanners' words on them, and what a repair needs."""
        return [*((case.path, case.first_prompt) for case in self._cases), *self._to_analyse.items()]

    def run(self, announce: Callable[[str], object]) -> dict[str, Advice]:
        """The advice for each file."""
        paths = {case.path for case in self._cases} | self._to_analyse.keys()
        if paths:
            name, url = self._calls.settings.name, self._calls.client.endpoint.url
            announce(f"Model {name}, at {url}: parts of {count(len(paths), 'file')}")
            remove_old(cache.FOLDER)
        while cases := [case for case in self._cases if case.is_open]:
            self._judge(self._scan(self._propose(cases)))
        for case in self._cases:
            self._advice[case.path] = replace(case.advice, attempts=tuple(case.tries.attempts))
            self._cache(case)
        self._analyse()
        for path in paths:
            self._update(path, exchanges=self._calls.take_exchanges(path))
        return self._advice

    def _update(self, path: str, **fields: object) -> None:
        self._advice[path] = replace(self._advice.get(path, Advice()), **fields)

    def _cache(self, case: Case) -> None:
        if case.has_result:
            self._calls.cache.put("executor", case.first_prompt.whole, case.reply_to_cache)
        else:
            self._calls.cache.forget("executor", case.first_prompt.whole)

    def _propose(self, cases: Sequence[Case]) -> list[Case]:
        replies = self._calls.ask([([case.path], case.prompt()) for case in cases])
        for case, reply in zip(cases, replies, strict=True):
            case.read_reply(reply, partial(self._read_other, case))
        return [case for case in cases if case.has_result]

    def _read_other(self, case: Case, path: str) -> bytes:
        if any(path in other.advice.files for other in self._cases if other is not case):
            raise Malformed(f"{path} may not be changed: the proposal for another file changes it")
        return content_to_edit(self._plan, self._decisions, self._secrecy, path)

    def _scan(self, cases: list[Case]) -> list[Case]:
        """Those that pass are tried again without the others, since they may have passed only beside them."""
        while cases:
            trial = self._try(cases)
            if not trial.objections:
                for case in cases:
                    self._take_claims(case, trial)
                return cases
            for case in cases:
                if vetoes := [veto for path in case.paths for veto in trial.objections.get(path, ())]:
                    self._refuse(case, vetoes)
            cases = [case for case in cases if case.has_result]
        return []

    def _refuse(self, case: Case, vetoes: Sequence[Reported]) -> None:
        plan, decisions, secrecy = self._plan, self._decisions, self._secrecy
        shown = [veto for veto in vetoes if not secrecy.withheld_finding(veto)]
        named = dict.fromkeys(path for veto in shown for path in (veto.finding.path, *veto.finding.related))
        paths = [path for path in named if not why_not_repairable(plan, decisions, secrecy, path)]
        case.related = related_files(plan, plan.result(decisions), shown, paths)
        case.refuse([veto_fault(veto, secrecy) for veto in vetoes])

    def _try(self, cases: Sequence[Case]) -> Trial:
        plan = self._plan
        edits: dict[str, Entry | None] = {}
        explained: dict[str, str] = {}
        for case in cases:
            proposed = proposed_edits(plan.survey.blobs, plan.tree, case.question, case.advice)
            edits |= {path: proposed[path] for path in case.paths}
            explained |= case.resolution.explained
        trial = try_proposal(plan, self._decisions, Proposal(edits, "", explained))
        # To take a file whole is to drop the other side's version, so the answer's reason is one for that loss.
        implied: dict[str, str] = {}
        for case in cases:
            if case.advice.answer:
                vetoes = filter(may_be_explained, trial.objections.get(case.path, ()))
                implied |= {veto.id: case.advice.reason for veto in vetoes}
        if not implied:
            return trial
        return try_proposal(plan, self._decisions, Proposal(edits, "", explained | implied))

    def _take_claims(self, case: Case, trial: Trial) -> None:
        model = self._calls.settings.name_for("executor")
        reason = case.advice.reason or _DEFAULT_REASON
        explained = [item for path in case.paths for item in explained_in(trial, path, reason, model)]
        case.advice = replace(case.advice, model=model, explained=tuple(explained))

    def _judge(self, cases: Sequence[Case]) -> None:
        items = {}
        for case in cases:
            reasons = reasons_for_the_judge(case.advice.explained, self._secrecy)
            items[case.path] = case.brief + case.result_for_the_judge() + reasons
        verdicts = self._calls.judge(items)
        for case in cases:
            verdict = verdicts[case.path]
            if verdict.blocked:
                case.refuse([plain_fault(f"the judge: {verdict.blocked}")])
            elif verdict.missing:
                case.advice = replace(case.advice, held=verdict.missing, is_complete=not verdict.may_come_later)
            elif not case.advice.needs_a_person:
                case.advice = replace(case.advice, is_applied=self._may_apply(case))

    def _may_apply(self, case: Case) -> bool:
        plan = self._plan
        result = proposed_edits(plan.survey.blobs, plan.tree, case.question, case.advice)[case.path]
        return may_apply(plan, case.path) and is_plain_join(plan, case.path, result)

    def _analyse(self) -> None:
        replies = self._calls.ask([([path], prompt) for path, prompt in self._to_analyse.items()])
        for (path, prompt), reply in zip(self._to_analyse.items(), replies, strict=True):
            if isinstance(reply, Unavailable):
                self._update(path, is_complete=False)
                continue
            try:
                analysis = roles.read_analysis(reply)
            except Malformed:
                self._calls.failures.append("some of the analyst's replies could not be read")
                continue
            self._calls.cache.put("analyst", prompt.whole, reply.text)
            self._update(path, intents=(analysis.fork, analysis.upstream), concern=analysis.concern)


def _files_for_the_model(plan: Plan, decisions: Decisions, settled: Collection[str]) -> list[RoutedFile]:
    """The open and the risky files that nobody has edited, the riskiest first."""
    risky = [path for path, file in plan.files.items() if file.lane == "auto_risky" and not file.ask]
    files = []
    for path in (*plan.open_questions(decisions), *risky):
        if path not in settled and path not in decisions.edits:
            files.append(plan.files[path])
    return sorted(files, key=lambda file: -file.risk)


def _as_shown(plan: Plan, decisions: Decisions, files: Sequence[RoutedFile]) -> Mapping[str, Question]:
    """The open questions. A rule's answer for a deleted file counts only if the scanners leave it recommended."""
    questions = plan.open_questions(decisions)
    if any(file.ask == "deletion" and questions[file.change.path].recommended for file in files):
        return review_plan(plan, decisions).questions
    return questions
