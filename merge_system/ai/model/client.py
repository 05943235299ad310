"""Calling a provider, within a budget, and never twice for one prompt."""

import hashlib
import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from merge_system.ai.model.endpoint import Endpoint
from merge_system.config.settings import Model
from merge_system.git.repo import encode
from merge_system.git.worktree import write_atomically
from merge_system.system.cache import cache_folder

if TYPE_CHECKING:
    import httpx2

# The SDKs back off, obey Retry-After, and retry only what their providers say may be retried.
_RETRIES = 3
_NO_KEY = "none"
# Providers wrap the messages in a few tokens of their own.
_FRAMING_TOKENS = 100
# For a server that does not say what a call used. Code has more, so this errs on the safe side.
_BYTES_PER_TOKEN = 2


class Prompt(NamedTuple):
    role: str
    system: str
    text: str


class Reply(NamedTuple):
    """`fault` says why the text cannot be used, such as that it was cut off."""

    text: str
    fault: str = ""
    tokens: int = 0


class Unavailable(Exception):
    """No answer can be had now, for the reason given."""


class _Refused(Exception):
    """The provider will never take this prompt, though it may take others."""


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

    def model_for(self, role: str) -> str:
        return getattr(self._settings.roles, role) or self._settings.name

    def ask(self, prompt: Prompt) -> Reply:
        settings, model = self._settings, self.model_for(prompt.role)
        key = ascii((settings.provider, settings.base_url, model, settings.max_reply_tokens, prompt))
        kept = cache_folder("replies") / f"{hashlib.sha256(key.encode()).hexdigest()}.json"
        with suppress(OSError, ValueError, TypeError):
            return Reply(*json.loads(kept.read_bytes()))
        size = len(encode(prompt.system + prompt.text))
        # Only a true upper bound keeps the budget, and dense text can take a token for each byte.
        most = size + _FRAMING_TOKENS + settings.max_reply_tokens
        self._reserve(most)
        used = 0
        try:
            reply = self._send(model, prompt)
            used = reply.tokens or (size + len(reply.text)) // _BYTES_PER_TOKEN
        except _Refused as error:
            raise Unavailable(str(error)) from error
        except Unavailable as error:
            self.stopped = self.stopped or str(error)
            raise
        finally:
            with self._budget:
                self._reserved -= most
                self.spent += used
                self._budget.notify_all()
        with suppress(OSError):
            write_atomically(kept, json.dumps(reply).encode())
        return reply

    def _reserve(self, tokens: int) -> None:
        """Calls under way may use less than they have reserved, so those are waited for."""
        with self._budget:
            while not self.stopped and self.spent + self._reserved + tokens > self._settings.budget:
                if not self._reserved:
                    raise Unavailable(f"the budget of {self._settings.budget:,} tokens does not reach")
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


def _failure(error: Exception, provider: str, key: str) -> Unavailable | _Refused:
    """Tells an outage from the failure of one prompt, and keeps the key out of the message."""
    status = getattr(error, "status_code", None)
    text = str(error).replace(key, "…") if key else str(error)
    detail = f"{type(error).__name__}: {text[:300]}"
    if status in range(300, 400):
        detail = "the server redirects it. If you trust the new address, put that in model.base_url"
    message = f"the call failed ({detail})"
    # A server may answer 200 with a body of any shape. The SDKs do not check it, so that error is not one of theirs.
    is_from_sdk = type(error).__module__.startswith(provider)
    if is_from_sdk and status not in (400, 413, 422):
        return Unavailable(message)
    return _Refused(message)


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


def _fault(stop_reason: str | None, expected: str) -> str:
    return "" if stop_reason == expected else f"the reply did not end by itself ({stop_reason})"


def _anthropic(settings: Model, endpoint: Endpoint, key: str) -> _Send:
    import anthropic

    client = anthropic.Anthropic(
        api_key=key,
        base_url=endpoint.url,
        http_client=_http_client(endpoint),
        timeout=settings.timeout,
        max_retries=_RETRIES,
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
        return Reply(text, _fault(message.stop_reason, "end_turn"), used)

    return send


def _openai(settings: Model, endpoint: Endpoint, key: str) -> _Send:
    import openai

    is_local = endpoint.is_local
    client = openai.OpenAI(
        api_key=key,
        base_url=endpoint.url,
        http_client=_http_client(endpoint),
        timeout=settings.timeout,
        max_retries=_RETRIES,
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
        return Reply(str(choice.message.content or ""), _fault(choice.finish_reason, "stop"), int(used or 0))

    return send
