"""The port and the key with which a page's old tabs find their way back after a restart.

Each server has a token of its own, which is the key's signature of a random salt. A tab that holds the key asks for the
salt, has the server prove that it holds the key too, and works the token out. So the key never goes to whatever else
may listen on the port meanwhile, and a token that does is of no use to it.
"""

import hmac
import os
import secrets
import socket
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from merge_system.errors import MergeError

_LOOPBACK = "127.0.0.1"


class Address(Struct, frozen=True):
    port: int
    key: str

    def sign(self, message: str) -> str:
        return hmac.new(self.key.encode(), message.encode(errors="replace"), "sha256").hexdigest()


def listen(port: int, record: Path | None) -> tuple[socket.socket, Address]:
    """On `port`, or if that is 0 on the one in `record`, or else on a free one."""
    last = _read(record) if record else None
    if last and port in (0, last.port):
        with suppress(OSError):
            return socket.create_server((_LOOPBACK, last.port)), last
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError:
        raise MergeError(f"port {port} is not free. Choose another, or leave out --port.") from None
    # Another port gets another key. Otherwise a program on the old port could pass a tab's questions on to this one.
    return listener, Address(listener.getsockname()[1], secrets.token_urlsafe(32))


def remember(address: Address, record: Path) -> None:
    """Only the user can read the file."""
    record.parent.mkdir(exist_ok=True)
    record.unlink(missing_ok=True)
    with os.fdopen(os.open(record, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(msgspec.json.encode(address))


def _read(record: Path) -> Address | None:
    try:
        return msgspec.json.decode(record.read_bytes(), type=Address)
    except (OSError, msgspec.DecodeError):
        return None
