"""All that one command asks of the model: many prompts at once, the judge's verdicts, and a record of each call."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from queue import SimpleQueue
from threading import Thread
from typing import NamedTuple

from merge_system.ai.model import roles
from merge_system.ai.model.cache import ReplyCache
from merge_system.ai.model.client import Client, Prompt, Reply, Unavailable
from merge_system.ai.model.prompt_context import MAX_CHARACTERS
from merge_system.ai.model.replies import Malformed
from merge_system.config.settings import Model
from merge_system.decide.model_advice import Exchange
from merge_system.system.parallel import batches


class Verdict(NamedTuple):
    """`blocked` has the judge's reason, and `missing` says why there is no verdict. A pass has neither."""

    blocked: str = ""
    missing: str = ""
    may_come_later: bool = False


class Calls:
    """`failures` says why calls got no answer."""

    def __init__(self, settings: Model) -> None:
        self.settings = settings
        self.client = Client(settings)
        self.cache = ReplyCache(settings)
        self.failures: list[str] = []
        self._exchanges: dict[str, list[Exchange]] = defaultdict(list)

    def take_exchanges(self, path: str) -> tuple[Exchange, ...]:
        """The calls about a file, since they were last taken."""
        return tuple(self._exchanges.pop(path, ()))

    def ask(self, asked: Sequence[tuple[Sequence[str], Prompt]]) -> Iterator[Reply | Unavailable]:
        """In order, each for the files named."""
        answers = _in_threads(self._reply_to, [prompt for _, prompt in asked], self.settings.concurrency)
        for (paths, prompt), answer in zip(asked, answers, strict=True):
            if isinstance(answer, Reply):
                exchange = Exchange(prompt.role, self.settings.name_for(prompt.role), prompt.whole, answer.text)
                for path in paths:
                    self._exchanges[path].append(exchange)
            elif isinstance(answer, Unavailable):
                self.failures.append(str(answer))
            else:
                raise answer
            yield answer

    def _reply_to(self, prompt: Prompt) -> Reply:
        if (kept := self.cache.get(prompt.role, prompt.whole)) is not None:
            return Reply(kept)
        return self.client.ask(prompt)

    def judge(self, items: Mapping[str, str]) -> dict[str, Verdict]:
        """By path. It is given only what the scanners have passed, so it cannot overrule them.

        A pass is cached for its item alone, because the next run may group the items in another way.
        """
        alone = {path: roles.judge_prompt([item]).whole for path, item in items.items()}
        sizes = {path: len(item) for path, item in items.items() if not self.cache.get("judge", alone[path])}
        groups = [[path] for path in items if path not in sizes]
        groups += batches(sizes, sum(sizes.values()) // MAX_CHARACTERS + 1)
        asked = [(group, roles.judge_prompt([items[path] for path in group])) for group in groups]
        verdicts: dict[str, Verdict] = {}
        for group, reply in zip(groups, self.ask(asked), strict=True):
            verdicts.update(zip(group, _read_verdicts(reply, len(group)), strict=True))
        for path in sizes:
            if verdicts[path] == Verdict():
                self.cache.put("judge", alone[path], roles.PASSED)
        return verdicts


def _read_verdicts(reply: Reply | Unavailable, size: int) -> list[Verdict]:
    if isinstance(reply, Unavailable):
        return [Verdict(missing="the judge could not be asked", may_come_later=True)] * size
    try:
        blocked = roles.read_verdicts(reply, size)
    except Malformed as error:
        return [Verdict(missing=f"the judge gave no verdict: {error}")] * size
    return [Verdict(blocked.get(place, "")) for place in range(size)]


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
