"""Results that take long to work out, kept in the cache folder for later commands."""

import hashlib
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from merge_system.system.cache import cache_folder, remove_old
from merge_system.system.installation import installation

_Result = TypeVar("_Result")
_CHECKSUM_BYTES = hashlib.sha256().digest_size


class ResultCache:
    """A result is found again only by the same installation, with the same `inputs` and the same key.

    One that is damaged, or cannot be read or written, is as if it had never been kept.
    """

    def __init__(self, name: str, *inputs: object) -> None:
        self._name = name
        self._inputs = hashlib.sha256(ascii((installation(), inputs)).encode()).hexdigest()

    def load(self, key: object, kind: type[_Result]) -> _Result | None:
        with suppress(OSError, msgspec.MsgspecError):
            path = self._path(key)
            stored = path.read_bytes()
            checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if checksum == _checksum(path, content):
                with suppress(OSError):
                    path.touch()  # What is in use does not grow old.
                return msgspec.msgpack.decode(content, type=kind, dec_hook=_decode_range)
        return None

    def save(self, key: object, result: object) -> None:
        # msgspec cannot encode a path that is not UTF-8.
        with suppress(OSError, UnicodeEncodeError):
            path = self._path(key)
            content = msgspec.msgpack.encode(result, enc_hook=_encode_range)
            path.parent.mkdir(exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
                file.write(_checksum(path, content) + content)
            Path(file.name).replace(path)

    def remove_old(self) -> None:
        with suppress(OSError):
            remove_old(self._name)

    def _path(self, key: object) -> Path:
        return cache_folder(self._name) / hashlib.sha256(ascii((self._inputs, key)).encode()).hexdigest()


def _checksum(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + content).digest()


def _encode_range(numbers: range) -> tuple[int, int]:
    return numbers.start, numbers.stop


def _decode_range(_kind: type, ends: list[int]) -> range:
    return range(*ends)
