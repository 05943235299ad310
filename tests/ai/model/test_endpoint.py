"""Only the config says where a prompt goes. No test here connects to anything but its own loopback servers."""

import os
import socket

import httpx2
import pytest
from model_server import ModelServer, Raw
from support import configured, conflicted

from merge_system.ai.model.client import Client, Prompt, Unavailable
from merge_system.ai.model.endpoint import PROVIDERS
from merge_system.config.settings import Model

PROMPT = Prompt("executor", "You resolve conflicts.", "private code")
PROXY_VARIABLES = ["HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "ALL_PROXY"]


@pytest.fixture(params=PROVIDERS)
def provider(request, monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv(f"{request.param.upper()}_API_KEY", "the-key")
    monkeypatch.setattr("merge_system.ai.model.client._RETRIES", 0)
    return request.param


@pytest.fixture
def servers(provider):
    """The configured server, and one that must hear nothing."""
    with ModelServer(provider) as server, ModelServer(provider) as stranger:
        yield server, stranger
        server.shutdown()
        stranger.shutdown()


@pytest.fixture
def requests(monkeypatch):
    """What would have been sent. Each request is refused inside this process."""
    seen = []

    def refuse(_transport, request):
        seen.append(request)
        return httpx2.Response(401, json={})

    monkeypatch.setattr(httpx2.HTTPTransport, "handle_request", refuse)
    return seen


def failure(provider, base_url=""):
    with pytest.raises(Unavailable) as error:
        Client(Model(provider, "small", base_url)).ask(PROMPT)
    return str(error.value)


def test_an_address_in_the_environment_stops_the_calls(fork, provider, requests, monkeypatch):
    variable = f"{provider.upper()}_BASE_URL"
    monkeypatch.setenv(variable, "https://gateway.invalid")
    result = conflicted(fork, configured(model={"provider": provider, "name": "small"})).plan()
    assert (requests, result.questions) == ([], {"app.py"})
    assert f"nothing was sent, because {variable}" in result.out


@pytest.mark.parametrize("is_named", [False, True])
def test_the_provider_gets_its_key_and_no_other(provider, requests, monkeypatch, is_named):
    url = PROVIDERS[provider].url
    monkeypatch.setenv(f"{provider.upper()}_BASE_URL", "https://gateway.invalid" if is_named else url)
    monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", "Authorization: Bearer gateway-key")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "my-project")
    failure(provider, url if is_named else "")
    [request] = requests
    assert (request.url.scheme, request.url.host) == ("https", f"api.{provider}.com")
    assert "the-key" in str(request.headers.raw)
    assert "gateway-key" not in str(request.headers.raw)
    assert ("my-project" in str(request.headers.raw)) == (provider == "openai")


def test_another_host_gets_nothing_from_the_environment(provider, requests, monkeypatch):
    for name in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "PROFILE"):
        monkeypatch.setenv(f"{provider.upper()}_{name}", "private")
    monkeypatch.setenv(f"{provider.upper()}_CUSTOM_HEADERS", "X-Token: private")
    before = dict(os.environ)
    failure(provider, "https://gateway.invalid")
    [request] = requests
    assert "private" not in str(request.headers.raw)
    assert os.environ == before


@pytest.mark.parametrize("variable", PROXY_VARIABLES)
def test_a_local_model_is_called_directly(servers, monkeypatch, variable):
    server, proxy = servers
    monkeypatch.setenv(variable, f"http://127.0.0.1:{proxy.server_port}")
    Client(Model(**server.settings())).ask(PROMPT)
    assert (len(server.calls), proxy.calls) == (1, [])


@pytest.mark.parametrize(
    ("base_url", "host"),
    [
        ("https://localhost:8443", "localhost"),
        ("https://127.0.0.2", "127.0.0.2"),
        ("https://[::1]", "::1"),
        ("http://models.invalid", "models.invalid"),
        ("https://models.invalid", "proxy.invalid"),
    ],
)
def test_a_proxy_only_tunnels_https_to_another_machine(provider, monkeypatch, base_url, host):
    hosts = []

    def refuse(address, *_, **__):
        hosts.append(address[0])
        raise ConnectionRefusedError

    monkeypatch.setattr(socket, "create_connection", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", lambda name, *_, **__: refuse([name]))
    for variable in PROXY_VARIABLES:
        monkeypatch.setenv(variable, "http://proxy.invalid:3128")
    failure(provider, base_url)
    assert hosts == [host]


def test_a_proxy_that_cannot_be_used_is_named_without_its_password(provider, requests, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", "gopher://me:hunter2@proxy.invalid")
    said = failure(provider, "https://gateway.invalid")
    assert ("HTTPS_PROXY" in said, "hunter2" in said, requests) == (True, False, [])


@pytest.mark.parametrize("base_url", ["http://[::1", "http://localhost:port"])
def test_a_broken_address_is_named(provider, requests, base_url):
    assert "model.base_url is not an address" in failure(provider, base_url)


def test_a_redirect_is_not_followed(provider, servers):
    server, stranger = servers
    server.executor = Raw(307, location=f"http://127.0.0.1:{stranger.server_port}/v1/messages")
    assert "redirects" in failure(provider, server.settings()["base_url"])
    assert (len(server.calls), stranger.calls) == (1, [])
