"""One `git cat-file` for many questions. Each new one would open the packs and unpack the same deltas again."""

import os
import tempfile
import threading
import weakref
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property

from merge_system.errors import GitError
from merge_system.git.partial import fetch_missing, is_partial
from merge_system.git.repo import Repo, decode

# A reader in a reference cycle lasts until a full collection, which is rare. So only the newest keep their process.
_MAX_KEPT = 8
_readers_with_process: deque[weakref.ref["ObjectReader"]] = deque()


class _CatFile:
    def __init__(self, repo: Repo) -> None:
        # A pipe that nobody reads would fill, and stop git.
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._git = repo.start("cat-file", "--batch-command", "--buffer", errors=self._errors)
        self._owner = os.getpid()

    @property
    def has_ended(self) -> bool:
        return self._git.poll() is not None

    def ask(self, command: str, oids: Collection[str]) -> list[int | bytes | None]:
        """git answers only at `flush`, so the whole request can be written before any of the reply is read."""
        requests, replies = self._git.stdin, self._git.stdout
        assert requests is not None and replies is not None
        with suppress(BrokenPipeError):
            requests.write("".join([*(f"{command} {oid}\n" for oid in oids), "flush\n"]).encode())
            requests.flush()
        found: list[int | bytes | None] = []
        for _ in oids:
            header = replies.readline()
            self._require(header.endswith(b"\n"))
            size = header.split()[-1]
            if not size.isdigit():
                found.append(None)
            elif command == "info":
                found.append(int(size))
            else:
                found.append(replies.read(int(size)))
                self._require(replies.read(1) == b"\n")
        return found

    def _require(self, is_answered: bool) -> None:
        if not is_answered:
            self._git.wait()
            self._errors.seek(0)
            raise GitError(f"git cat-file failed: {decode(self._errors.read()).strip()}")

    def close(self) -> None:
        if os.getpid() == self._owner:
            with suppress(BrokenPipeError), self._errors, self._git:
                self._git.terminate()


class ObjectReader:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._owner = os.getpid()
        self._is_free = threading.Lock()
        self._kept: _CatFile | None = None
        self._fetched: set[str] = set()
        self._close: Callable[[], object] = lambda: None

    @cached_property
    def _is_partial(self) -> bool:
        return is_partial(self._repo)

    def sizes(self, oids: Collection[str]) -> list[int | None]:
        """None for an object that the clone lacks."""
        return [size if isinstance(size, int) else None for size in self._ask("info", oids)]

    def contents(self, oids: Collection[str]) -> list[bytes | None]:
        return [content if isinstance(content, bytes) else None for content in self._ask("contents", oids)]

    def _ask(self, command: str, oids: Collection[str]) -> list[int | bytes | None]:
        if not oids:
            return []
        if self._is_partial:
            fetch_missing(self._repo, (oid for oid in oids if oid not in self._fetched))
            self._fetched.update(oids)
        with self._cat_file() as git:
            return git.ask(command, oids)

    @contextmanager
    def _cat_file(self) -> Iterator[_CatFile]:
        """A second thread gets one of its own for the moment."""
        if os.getpid() != self._owner:
            # A forked worker keeps its own, and leaves its parent's alone.
            self._owner, self._is_free, self._kept = os.getpid(), threading.Lock(), None
        if not self._is_free.acquire(blocking=False):
            with closing(_CatFile(self._repo)) as git:
                yield git
            return
        try:
            # Ctrl-C at a prompt reaches it too.
            if self._kept and self._kept.has_ended:
                self._drop()
            if self._kept is None:
                self._kept = _CatFile(self._repo)
                self._close = weakref.finalize(self, self._kept.close)
                _readers_with_process.append(weakref.ref(self))
                if len(_readers_with_process) > _MAX_KEPT and (oldest := _readers_with_process.popleft()()):
                    oldest._drop_if_idle()
            yield self._kept
        except BaseException:
            # The rest of this reply would be taken for the next one.
            self._drop()
            raise
        finally:
            self._is_free.release()

    def _drop_if_idle(self) -> None:
        if self._is_free.acquire(blocking=False):
            try:
                self._drop()
            finally:
                self._is_free.release()

    def _drop(self) -> None:
        self._kept = None
        self._close()
