"""Calling a provider, within a budget, and never twice for one prompt."""

import hashlib
import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple
from urllib.parse import urlsplit

from merge_system.config import Model
from merge_system.git.worktree import write_atomically
from merge_system.user_folders import cache_folder

# The SDKs back off, obey Retry-After, and retry only what their providers say may be retried.
_RETRIES = 3
_KEYS = {"anthropic": "ANTHROPIC_API_KEY", "openai": "OPENAI_API_KEY"}
_NO_KEY = "none"
# Fewer than code has, so that the budget errs on the safe side.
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
        estimate = len(ascii(prompt)) // _BYTES_PER_TOKEN
        most = estimate + settings.max_reply_tokens
        self._reserve(most)
        used = 0
        try:
            reply = self._send(model, prompt)
            used = reply.tokens or estimate + len(reply.text) // _BYTES_PER_TOKEN
        except _Refused as error:
            raise Unavailable(str(error)) from error
        except Unavailable as error:
            self.stopped = self.stopped or str(error)
            raise
        finally:
            with self._budget:
                self._reserved, self.spent = self._reserved - most, self.spent + used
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

    @cached_property
    def _send(self) -> _Send:
        settings = self._settings
        # A provider's key goes to no other host, unless the config names it for that.
        name = settings.key_env or (_KEYS[settings.provider] if _is_local(settings) or not settings.base_url else "")
        key = os.environ.get(name, "").strip()
        if not key and (settings.key_env or not settings.base_url):
            raise Unavailable(f"{name} is not set")
        try:
            send = (_anthropic if settings.provider == "anthropic" else _openai)(settings, key or _NO_KEY)
        except ImportError:
            raise Unavailable(
                f'the {settings.provider} package is missing. In merge\'s source folder, run: pip install ".[models]"'
            ) from None

        def guarded(model: str, prompt: Prompt) -> Reply:
            try:
                return send(model, prompt)
            except Exception as error:
                status = getattr(error, "status_code", None)
                said = f"{type(error).__name__}: {(str(error).replace(key, '…') if key else str(error))[:300]}"
                # A server may answer 200 with a body of any shape, which the SDKs do not check.
                is_outage = status not in (400, 413, 422) and type(error).__module__.startswith(settings.provider)
                raise (Unavailable if is_outage else _Refused)(f"the call failed ({said})") from error

        return guarded


def _is_local(settings: Model) -> bool:
    return urlsplit(settings.base_url).hostname in ("localhost", "127.0.0.1", "::1")


def _fault(stop_reason: str | None, expected: str) -> str:
    return "" if stop_reason == expected else f"the reply did not end by itself ({stop_reason})"


def _anthropic(settings: Model, key: str) -> _Send:
    import anthropic

    client = anthropic.Anthropic(
        api_key=key, base_url=settings.base_url or None, timeout=settings.timeout, max_retries=_RETRIES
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


def _openai(settings: Model, key: str) -> _Send:
    import openai

    is_local = _is_local(settings)
    client = openai.OpenAI(
        api_key=key, base_url=settings.base_url or None, timeout=settings.timeout, max_retries=_RETRIES
    )

    def send(model: str, prompt: Prompt) -> Reply:
        completion = client.chat.completions.create(
            model=model,
            messages=[{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.text}],
            # Some local servers know only the older name, which OpenAI's reasoning models refuse.
            max_tokens=settings.max_reply_tokens if is_local else openai.omit,
            max_completion_tokens=openai.omit if is_local else settings.max_reply_tokens,
        )
        choice, used = completion.choices[0], completion.usage.total_tokens if completion.usage else 0
        return Reply(str(choice.message.content or ""), _fault(choice.finish_reason, "stop"), int(used or 0))

    return send
