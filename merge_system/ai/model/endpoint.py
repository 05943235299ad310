"""Where prompts go, and with which key. The config decides both, whatever the environment tells the SDKs."""

import ipaddress
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import urlsplit

from merge_system.config.settings import Model


class Provider(NamedTuple):
    url: str
    key_variable: str
    url_variable: str


PROVIDERS = {
    "anthropic": Provider("https://api.anthropic.com", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    "openai": Provider("https://api.openai.com/v1", "OPENAI_API_KEY", "OPENAI_BASE_URL"),
}
# These say which of the user's accounts OpenAI bills.
_ACCOUNT_VARIABLES = ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID")


class Endpoint:
    def __init__(self, settings: Model) -> None:
        self._settings = settings
        self._provider = PROVIDERS[settings.provider]
        self.url = settings.base_url or self._provider.url

    @property
    def is_provider(self) -> bool:
        return self.url.rstrip("/") == self._provider.url

    @property
    def is_local(self) -> bool:
        host = urlsplit(self.url).hostname or ""
        if host in ("localhost", "localhost."):
            return True
        try:
            # `inet_aton` also reads the short forms that a connection accepts, such as 127.1.
            address = ipaddress.ip_address(host if ":" in host else socket.inet_aton(host))
        except (OSError, ValueError):
            return False
        # Servers often print 0.0.0.0 as their address, which leads to this machine too.
        return address.is_loopback or address.is_unspecified

    @property
    def may_use_proxy(self) -> bool:
        """A proxy can read a plain HTTP call, key and code included. It only tunnels an HTTPS call."""
        return self.url.startswith("https://") and not self.is_local

    @property
    def key_variable(self) -> str:
        """Empty if no key is sent. A provider's key goes to no other host, unless the config names it for that."""
        if self._settings.key_env:
            return self._settings.key_env
        if self.is_provider or self.is_local:
            return self._provider.key_variable
        return ""

    @property
    def needs_key(self) -> bool:
        return bool(self._settings.key_env) or self.is_provider

    @property
    def fault(self) -> str:
        """Why no call may be made, if so."""
        try:
            _ = urlsplit(self.url).port
        except ValueError as error:
            return f"model.base_url is not an address ({error})"
        # A gateway's user may not want its key, or the code, to reach the provider instead.
        variable = self._provider.url_variable
        other_url = os.environ.get(variable, "").strip().rstrip("/")
        if self._settings.base_url or other_url in ("", self._provider.url):
            return ""
        return (
            f"nothing was sent, because {variable} names another address than the config does. "
            f"Unset it, or set model.base_url to the address that you want (the provider's is {self._provider.url})"
        )

    @contextmanager
    def sdk_variables_hidden(self) -> Iterator[None]:
        """For making an SDK's client, which would read more keys and headers from the environment.

        `OPENAI_CUSTOM_HEADERS`, for one, would go to any host, and can replace the key.
        """
        kept = _ACCOUNT_VARIABLES if self.is_provider else ()
        hidden = {}
        for name in list(os.environ):
            if name.startswith(("ANTHROPIC_", "OPENAI_")) and name not in kept:
                hidden[name] = os.environ.pop(name)
        try:
            yield
        finally:
            os.environ.update(hidden)
