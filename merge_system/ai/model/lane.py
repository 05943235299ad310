"""The model lane: the executor proposes, the scanners and the judge may refuse, and the analyst explains."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from queue import SimpleQueue
from threading import Thread

from msgspec.structs import replace

from merge_system.ai.guardrails import Secrecy, may_apply, objections
from merge_system.ai.model import roles
from merge_system.ai.model.attempts import Case
from merge_system.ai.model.client import Client, Prompt, Reply, Unavailable
from merge_system.ai.model.prompt_context import MAX_CHARACTERS, Briefs
from merge_system.config.settings import Model
from merge_system.decide.decisions import Decisions, Plan
from merge_system.decide.model_advice import Advice, Exchange
from merge_system.decide.question_details import read_histories
from merge_system.decide.questions import store
from merge_system.decide.route import RoutedFile
from merge_system.system.cache import remove_old
from merge_system.system.parallel import batches
from merge_system.text.display import count
from merge_system.text.draft import Draft

_MAX_CONFLICTS = 20


class Lane:
    """Works on the open and the risky files, except those in `settled`, which the model has seen before."""

    def __init__(self, plan: Plan, settings: Model, decisions: Decisions, settled: Collection[str] = ()) -> None:
        self._plan = plan
        self._settings = settings
        self._decisions = decisions
        self._client = Client(settings)
        self._briefs = Briefs(plan)
        self._secrecy = Secrecy(plan, plan.result(decisions))
        self._advice: dict[str, Advice] = defaultdict(Advice)
        self._failures: list[str] = []
        self._cases: list[Case] = []
        self._to_analyse: dict[str, Prompt] = {}
        self.withheld: dict[str, str] = {}

        files = _files_for_the_model(plan, decisions, settled)
        self._secrecy.prefetch(name for file in files for name in file.change.names)
        read_histories(plan.survey, [file.change for file in files])
        for file in files:
            self._prepare(file)

    def _prepare(self, file: RoutedFile) -> None:
        path = file.change.path
        if reason := self._secrecy.withheld(path):
            self.withheld[path] = reason
            return
        draft = self._plan.questions[path].draft if file.ask == "conflict" else None
        if draft:
            self._add_case(path, draft)
        if self._settings.roles.analyst != "off":
            brief = self._analysts_brief(path, draft)
            if len(brief) <= MAX_CHARACTERS:
                self._to_analyse[path] = roles.analyst_prompt(brief)

    def _add_case(self, path: str, draft: Draft) -> None:
        marked = b"".join(region.marked() for region in draft.regions)
        if marked.decode(errors="replace").encode() != marked:
            self.withheld[path] = "its conflicts are not UTF-8"
            return
        if len(draft.regions) > _MAX_CONFLICTS:
            self.withheld[path] = f"it has more than {_MAX_CONFLICTS} conflicts"
            return
        case = Case(self._plan.questions[path], draft, self._briefs)
        if max(map(len, case.briefs)) > MAX_CHARACTERS:
            self.withheld[path] = f"a conflict takes more than {MAX_CHARACTERS:,} characters"
            return
        self._cases.append(case)

    def _analysts_brief(self, path: str, draft: Draft | None) -> str:
        change = self._plan.files[path].change
        if draft:
            return self._briefs.conflicts(change, draft)
        return self._briefs.changes(change, self._plan.tree.get(path))

    def first_prompts(self) -> list[tuple[str, Prompt]]:
        """Later prompts add only the model's own answers, and the scanners' words on them."""
        resolving = [(case.path, prompt) for case in self._cases for prompt in case.prompts().values()]
        return [*resolving, *self._to_analyse.items()]

    def run(self, announce: Callable[[str], object]) -> tuple[dict[str, Advice], list[str]]:
        """The advice for each file, and remarks for the report."""
        settings = self._settings
        if not self._cases and not self._to_analyse:
            return {}, []
        paths = {case.path for case in self._cases} | self._to_analyse.keys()
        announce(f"Model {settings.name}, at {self._client.endpoint.url}: parts of {count(len(paths), 'file')}")
        remove_old("replies")
        cases = self._cases
        while cases:
            self._judge(self._scan(self._propose(cases)))
            refused = [case for case in cases if case.end_round()]
            cases = [case for case in refused if not case.is_over]
        for case in self._cases:
            self._update(case.path, attempts=tuple(case.attempts))
        self._analyse()
        proposed = len([advice for advice in self._advice.values() if advice.texts is not None and not advice.held])
        remarks = [
            f"The model resolved {proposed} of {count(len(self._cases), 'file')}, for {self._client.spent:,} tokens."
        ]
        remarks += [f"The model's work is not whole: {reason}." for reason in list(dict.fromkeys(self._failures))[:3]]
        return dict(self._advice), remarks

    def _update(self, path: str, **fields: object) -> None:
        self._advice[path] = replace(self._advice[path], **fields)

    def _ask(self, asked: Sequence[tuple[Sequence[str], Prompt]]) -> Iterator[Reply | None]:
        """In order, each for the files named. None where no answer could be had."""
        answers = _in_threads(self._client.ask, [prompt for _, prompt in asked], self._settings.concurrency)
        for (paths, prompt), answer in zip(asked, answers, strict=True):
            if isinstance(answer, Exception) and not isinstance(answer, Unavailable):
                raise answer
            for path in paths:
                if isinstance(answer, Reply):
                    seen = f"{prompt.system}\n\n{prompt.text}"
                    exchange = Exchange(prompt.role, self._client.model_for(prompt.role), seen, answer.text)
                    self._update(path, exchanges=(*self._advice[path].exchanges, exchange))
                else:
                    self._update(path, is_complete=False)
                    self._failures.append(str(answer))
            yield answer if isinstance(answer, Reply) else None

    def _propose(self, cases: Sequence[Case]) -> list[Case]:
        asked = [(case, number, prompt) for case in cases for number, prompt in case.prompts().items()]
        replies = self._ask([([case.path], prompt) for case, _, prompt in asked])
        for (case, number, _), reply in zip(asked, replies, strict=True):
            if reply is None:
                case.is_over = True
            else:
                case.read_reply(number, reply)
        return [case for case in cases if case.is_complete]

    def _scan(self, cases: Sequence[Case]) -> list[Case]:
        blobs = self._plan.survey.blobs
        edits = {case.path: store(blobs, case.question.file.change, case.content()) for case in cases}
        vetoes = objections(self._plan, self._decisions, edits) if cases else {}
        for case in cases:
            case.refuse_for_vetoes(vetoes.get(case.path, ()), self._secrecy)
        return [case for case in cases if case.path not in vetoes]

    def _judge(self, cases: Sequence[Case]) -> None:
        """It sees only what the scanners have passed, so it cannot overrule them."""
        items = {case: case.for_the_judge() for case in cases}
        sizes = {case: len(item) for case, item in items.items()}
        groups = batches(sizes, sum(sizes.values()) // MAX_CHARACTERS + 1)
        asked = [
            ([case.path for case in group], roles.judge_prompt([items[case] for case in group])) for group in groups
        ]
        for group, reply in zip(groups, self._ask(asked), strict=True):
            blocked, held = _read_verdicts(reply, len(group))
            for place, case in enumerate(group):
                if place in blocked:
                    case.refuse(f"the judge: {blocked[place]}")
                    continue
                is_applied = not held and may_apply(self._plan, case.path)
                model = self._client.model_for("executor")
                self._update(case.path, model=model, texts=case.ordered_texts, held=held, is_applied=is_applied)

    def _analyse(self) -> None:
        asked = [([path], prompt) for path, prompt in self._to_analyse.items()]
        for path, reply in zip(self._to_analyse, self._ask(asked), strict=True):
            try:
                if analysis := reply and roles.read_analysis(reply):
                    self._update(path, intents=(analysis.fork, analysis.upstream), concern=analysis.concern)
            except roles.Malformed:
                self._failures.append("some of the analyst's replies could not be read")


def _files_for_the_model(plan: Plan, decisions: Decisions, settled: Collection[str]) -> list[RoutedFile]:
    """The open and the risky files that both sides have and nobody has edited, the riskiest first."""
    risky = [path for path, file in plan.files.items() if file.lane == "auto_risky" and not file.ask]
    files = []
    for path in (*plan.open_questions(decisions), *risky):
        file = plan.files[path]
        if path not in settled and path not in decisions.edits and file.change.fork and file.change.upstream:
            files.append(file)
    return sorted(files, key=lambda file: -file.risk)


def _read_verdicts(reply: Reply | None, size: int) -> tuple[Mapping[int, str], str]:
    """Why each blocked item is blocked. Without a verdict, none is, and the text says why all are held back."""
    if reply is None:
        return {}, "the judge could not be asked"
    try:
        return roles.read_verdicts(reply, size), ""
    except roles.Malformed as error:
        return {}, f"the judge gave no verdict: {error}"


def _in_threads(ask: Callable[[Prompt], Reply], prompts: Sequence[Prompt], limit: int) -> list[Reply | Exception]:
    """With daemon threads, because a pool would make Ctrl-C wait for every call under way."""
    waiting: SimpleQueue[Prompt | None] = SimpleQueue()
    answers: dict[Prompt, Reply | Exception] = {}

    def work() -> None:
        while prompt := waiting.get():
            try:
                answers[prompt] = ask(prompt)
            except Exception as error:
                answers[prompt] = error

    threads = [Thread(target=work, daemon=True) for _ in range(min(limit, len(prompts)))]
    for prompt in dict.fromkeys(prompts):
        waiting.put(prompt)
    for thread in threads:
        waiting.put(None)  # Each thread ends at one of these.
        thread.start()
    for thread in threads:
        thread.join()
    return [answers[prompt] for prompt in prompts]
