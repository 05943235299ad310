"""Calling a provider, within a budget."""

import os
import random
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from merge_system.ai.model.endpoint import Endpoint
from merge_system.config.settings import Model
from merge_system.decide.model_advice import Obstacle
from merge_system.git.repo import encode

if TYPE_CHECKING:
    import httpx2

# The SDKs would retry by themselves, but then a try that timed out could not be counted against the budget.
_RETRIES = 3
_FIRST_WAIT_SECONDS = 0.5
_LONGEST_WAIT_SECONDS = 120
# What both SDKs retry, beside a failed connection and a status from 500 up.
_BUSY_STATUSES = (408, 409, 429)
# The server or a gateway before it gave up waiting, though the model may have worked on.
_TIMEOUT_STATUSES = (408, 504, 524)
_NO_KEY = "none"
# Providers wrap the messages in a few tokens of their own.
_FRAMING_TOKENS = 100
# For a server that does not say what a call used. Code has more, so this errs on the safe side.
_BYTES_PER_TOKEN = 2
_FINISHED = ("end_turn", "stop")
_CUT_OFF = ("max_tokens", "model_context_window_exceeded", "length")
_DECLINED = ("refusal", "content_filter")


class Prompt(NamedTuple):
    role: str
    system: str
    text: str

    @property
    def whole(self) -> str:
        return f"{self.system}\n\n{self.text}"


class Reply(NamedTuple):
    """`fault` says why the text cannot be used, such as that it was cut off."""

    text: str
    fault: str = ""
    tokens: int = 0
    is_declined: bool = False


class Unavailable(Exception):
    """No answer can be had now, for the reason given."""

    def __init__(self, reason: str, kind: Obstacle = "endpoint") -> None:
        super().__init__(reason)
        self.kind = kind


class _Failed(Exception):
    """One try failed. After an outage no other prompt would fare better. `wait` is None where a retry is useless."""

    def __init__(self, reason: str, *, is_outage: bool, may_be_billed: bool, wait: float | None) -> None:
        super().__init__(reason)
        self.is_outage, self.may_be_billed, self.wait = is_outage, may_be_billed, wait


_Send = Callable[[str, Prompt], Reply]


class Client:
    """Safe to share between threads. After an outage it calls no more, so that a run does not wait for each file."""

    def __init__(self, settings: Model) -> None:
        self._settings = settings
        self.endpoint = Endpoint(settings)
        self._connecting = threading.Lock()
        self._connection: _Send | None = None
        self._budget = threading.Condition()
        self._reserved = 0
        self.spent = 0
        self.stopped = ""

    def ask(self, prompt: Prompt) -> Reply:
        retries = 0
        while True:
            try:
                return self._try_once(prompt)
            except _Failed as failure:
                if failure.wait is None or retries == _RETRIES:
                    if failure.is_outage:
                        self.stopped = self.stopped or str(failure)
                    raise Unavailable(str(failure)) from failure
                # At random, so that the threads do not all come back at once.
                time.sleep(failure.wait or _FIRST_WAIT_SECONDS * 2**retries * random.uniform(0.75, 1))
                retries += 1

    def _try_once(self, prompt: Prompt) -> Reply:
        size = len(encode(prompt.system + prompt.text))
        # Only a true upper bound keeps the budget, and dense text can take a token for each byte.
        most = size + _FRAMING_TOKENS + self._settings.max_reply_tokens
        self._reserve(most)
        used = 0
        try:
            reply = self._send(self._settings.name_for(prompt.role), prompt)
            used = reply.tokens or (size + len(reply.text)) // _BYTES_PER_TOKEN
        except _Failed as failure:
            if failure.may_be_billed:
                used = most
            raise
        finally:
            with self._budget:
                self._reserved -= most
                self.spent += used
                self._budget.notify_all()
        return reply

    def _reserve(self, tokens: int) -> None:
        """Calls under way may use less than they have reserved, so those are waited for."""
        with self._budget:
            while not self.stopped and self.spent + self._reserved + tokens > self._settings.budget:
                if not self._reserved:
                    raise Unavailable(f"the budget of {self._settings.budget:,} tokens does not reach", "budget")
                self._budget.wait()
            if self.stopped:
                raise Unavailable(self.stopped)
            self._reserved += tokens

    def _send(self, model: str, prompt: Prompt) -> Reply:
        # One thread at a time, because connecting hides some of the environment for a moment.
        with self._connecting:
            if self._connection is None:
                self._connection = self._connect()
        return self._connection(model, prompt)

    def _connect(self) -> _Send:
        settings, endpoint = self._settings, self.endpoint
        if endpoint.fault:
            raise Unavailable(endpoint.fault)
        key = os.environ.get(endpoint.key_variable, "").strip()
        if endpoint.needs_key and not key:
            raise Unavailable(f"{endpoint.key_variable} is not set")
        connect = _anthropic if settings.provider == "anthropic" else _openai
        try:
            with endpoint.sdk_variables_hidden():
                send = connect(settings, endpoint, key or _NO_KEY)
        except ImportError:
            raise Unavailable(
                f'the {settings.provider} package is missing. In merge\'s source folder, run: pip install ".[models]"'
            ) from None

        def guarded(model: str, prompt: Prompt) -> Reply:
            try:
                return send(model, prompt)
            except Exception as error:
                raise _failure(error, settings.provider, key) from error

        return guarded


def _failure(error: Exception, provider: str, key: str) -> _Failed:
    """Tells an outage from the failure of one prompt, and keeps the key out of the message."""
    import httpx2

    status = getattr(error, "status_code", None)
    text = str(error).replace(key, "…") if key else str(error)
    detail = f"{type(error).__name__}: {text[:300]}"
    if status in range(300, 400):
        detail = "the server redirects it. If you trust the new address, put that in model.base_url"
    message = f"the call failed ({detail})"
    # A server may answer 200 with a body of any shape. The SDKs do not check it, so that error is not one of theirs.
    if not type(error).__module__.startswith(provider):
        return _Failed(message, is_outage=False, may_be_billed=True, wait=None)
    if status is None:
        was_sent = isinstance(error.__cause__, httpx2.ReadTimeout | httpx2.ReadError | httpx2.RemoteProtocolError)
        return _Failed(message, is_outage=True, may_be_billed=was_sent, wait=0)
    response = getattr(error, "response", None)
    wait = _wait_before_retry(status, response.headers if response else {})
    is_outage = status not in (400, 413, 422)
    return _Failed(message, is_outage=is_outage, may_be_billed=status in _TIMEOUT_STATUSES, wait=wait)


def _wait_before_retry(status: int, headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks for, or 0 if it does not say. None if the call is not to be tried again."""
    is_busy = status in _BUSY_STATUSES or status >= 500
    if not is_busy or headers.get("x-should-retry") == "false":
        return None
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(ValueError):
            seconds = float(headers.get(name, "")) * unit
            return max(seconds, 0) if seconds <= _LONGEST_WAIT_SECONDS else None
    return 0


def _http_client(endpoint: Endpoint) -> "httpx2.Client":
    import httpx2

    # A client that is given a transport takes no proxy from the environment, but still takes SSL_CERT_FILE.
    transport = None if endpoint.may_use_proxy else httpx2.HTTPTransport()
    try:
        # Following a redirect would send the code to a host that the config does not name.
        return httpx2.Client(transport=transport, follow_redirects=False)
    except (ImportError, ValueError, httpx2.InvalidURL) as error:
        # The error's own text may quote the proxy's password.
        raise Unavailable("HTTPS_PROXY, HTTP_PROXY or ALL_PROXY names a proxy that cannot be used") from error


def _reply(text: str, stop_reason: str | None, tokens: int) -> Reply:
    """The providers' names for why a reply ended do not clash."""
    if stop_reason in _FINISHED:
        return Reply(text, "", tokens)
    if stop_reason in _DECLINED:
        return Reply(text, f"the model or its provider declined to answer ({stop_reason})", tokens, is_declined=True)
    if stop_reason in _CUT_OFF:
        return Reply(text, f"the reply was cut off ({stop_reason})", tokens)
    return Reply(text, f"the reply did not end by itself ({stop_reason})", tokens)


def _anthropic(settings: Model, endpoint: Endpoint, key: str) -> _Send:
    import anthropic

    client = anthropic.Anthropic(
        api_key=key,
        base_url=endpoint.url,
        http_client=_http_client(endpoint),
        timeout=settings.timeout,
        max_retries=0,
        open_telemetry=False,
    )

    def send(model: str, prompt: Prompt) -> Reply:
        message = client.messages.create(
            model=model,
            max_tokens=settings.max_reply_tokens,
            system=prompt.system,
            messages=[{"role": "user", "content": prompt.text}],
        )
        text = "".join(block.text for block in message.content if block.type == "text")
        used = message.usage.input_tokens + message.usage.output_tokens if message.usage else 0
        return _reply(text, message.stop_reason, used)

    return send


def _openai(settings: Model, endpoint: Endpoint, key: str) -> _Send:
    import openai

    is_local = endpoint.is_local
    client = openai.OpenAI(
        api_key=key, base_url=endpoint.url, http_client=_http_client(endpoint), timeout=settings.timeout, max_retries=0
    )

    def send(model: str, prompt: Prompt) -> Reply:
        completion = client.chat.completions.create(
            model=model,
            messages=[{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.text}],
            # Some local servers know only the older name, which OpenAI's reasoning models refuse.
            max_tokens=settings.max_reply_tokens if is_local else openai.omit,
            max_completion_tokens=openai.omit if is_local else settings.max_reply_tokens,
        )
        choice = completion.choices[0]
        used = completion.usage.total_tokens if completion.usage else 0
        # A refusal ends with `stop`, as an answer does.
        if choice.message.refusal:
            return _reply(str(choice.message.refusal), "refusal", int(used or 0))
        return _reply(str(choice.message.content or ""), choice.finish_reason, int(used or 0))

    return send
