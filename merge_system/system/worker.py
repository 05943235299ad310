"""One worker: a process that holds a function, and calls it with each argument that it is sent.

A spawned one is a new Python that is asked through its standard input, and answers on its standard output.
`multiprocessing` would start it with the current folder first on `sys.path`, and that folder holds upstream's files.
"""

import gc
import io
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import _lru_cache_wrapper, lru_cache
from pathlib import Path
from typing import IO, Any, NoReturn

from merge_system.system.parallel import end_quietly_at_signals

_START = "import sys; sys.path[:] = sys.argv[1:]; from merge_system.system.worker import serve; serve()"
_LENGTH_BYTES = 8


class WorkerFailed(Exception):
    pass


class Worker:
    """Each request has one answer, and `receive` gives them in order. Any call may raise `WorkerFailed`."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | _Forked | None = None

    def fork(self, function: Callable[[Any], object]) -> None:
        """Starts it as a copy of this process, so that nothing needs pickling. This is no request."""
        try:
            self._process = _Forked(function)
        except OSError as error:
            raise WorkerFailed(f"a worker did not start: {error!r}") from error

    def load(self, function: bytes) -> None:
        """Sends a `pickled` function. The worker is spawned if it has not been yet, or has ended."""
        try:
            if self._process is None or self._process.poll() is not None:
                self._process = _start()
        except OSError as error:
            raise WorkerFailed(f"a worker did not start: {error!r}") from error
        self._send(function)

    def unload(self) -> None:
        """Ends the function's git processes. On Windows, the files that they hold open could not be removed."""
        with suppress(WorkerFailed):
            self._send(pickle.dumps(None))
            self.receive()

    def send(self, argument: object) -> None:
        """This does not wait for the worker, even if that is busy."""
        self._send(pickle.dumps(_Call(argument)))

    def _send(self, request: bytes) -> None:
        assert self._process and self._process.stdin
        try:
            _write_message(self._process.stdin, request)
        except OSError as error:
            raise WorkerFailed(f"a worker took no request: {error!r}") from error

    def receive(self) -> Any:
        assert self._process and self._process.stdout
        try:
            answer = pickle.loads(_read_message(self._process.stdout))
        except Exception as error:
            raise WorkerFailed(f"a worker gave no answer: {error!r}") from error
        if isinstance(answer, WorkerFailed):
            raise answer
        return answer

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            assert process.stdin and process.stdout
            process.kill()
            with suppress(OSError), process.stdin, process.stdout:
                process.wait()


class _Call:
    def __init__(self, argument: object) -> None:
        self.argument = argument


class _Forked:
    """With the methods of `subprocess.Popen` that `Worker` uses."""

    def __init__(self, function: Callable[[Any], object]) -> None:
        requests, self.stdin = _pipe()
        self.stdout, answers = _pipe()
        self._pid = os.fork()
        if self._pid == 0:
            # It must never return, or it would go on with its parent's work.
            try:
                end_quietly_at_signals()
                # A collection would write to every page that is shared with the parent, and so copy it.
                gc.freeze()
                self.stdin.close()
                _answer(requests, answers, function)
            finally:
                os._exit(1)
        requests.close()
        answers.close()

    def poll(self) -> None:
        """A copy cannot be started again, so its end is left for the next request to find."""

    def kill(self) -> None:
        os.kill(self._pid, signal.SIGKILL)

    def wait(self) -> None:
        os.waitpid(self._pid, 0)


def _pipe() -> tuple[IO[bytes], IO[bytes]]:
    reading, writing = os.pipe()
    return os.fdopen(reading, "rb"), os.fdopen(writing, "wb")


def _start() -> subprocess.Popen[bytes]:
    # `python -m` puts the current folder on the path.
    folders = [folder for folder in sys.path if Path(folder).resolve() != Path.cwd().resolve()]
    return subprocess.Popen(
        [sys.executable, "-P", "-X", "utf8", "-c", _START, *folders],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # Ctrl-C is for the parent alone. The first option is for POSIX, and the second for Windows.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def pickled(job: object) -> bytes:
    """Unlike `pickle`, this takes closures, and a function that an object has wrapped in a cache of its own."""
    import cloudpickle  # type: ignore[import-untyped]

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, item: object) -> object:
            if isinstance(item, _lru_cache_wrapper) and not _is_importable(item):
                return _with_cache, (item.__wrapped__, item.cache_info().maxsize)
            return super().reducer_override(item)

    stream = io.BytesIO()
    Pickler(stream).dump(job)
    return stream.getvalue()


def _is_importable(function: object) -> bool:
    module = sys.modules.get(function.__module__)
    return getattr(module, getattr(function, "__name__", ""), None) is function


def _with_cache(function: Any, size: int | None) -> object:
    return lru_cache(size)(function)


def _write_message(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(_LENGTH_BYTES) + message)
    pipe.flush()


def _read_message(pipe: IO[bytes]) -> bytes:
    length = int.from_bytes(pipe.read(_LENGTH_BYTES))
    message = pipe.read(length)
    if not message or len(message) < length:
        raise EOFError
    return message


def serve() -> None:
    """The side of a spawned worker."""
    # As in the parent: frequent collections would cost a fifth of the time.
    gc.set_threshold(200_000)
    answers = _take_over(1, "wb")
    _answer(_take_over(0, "rb"), answers, None)


def _answer(requests: IO[bytes], answers: IO[bytes], function: Any) -> NoReturn:
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()
    while True:
        message = waiting.get()
        try:
            request = pickle.loads(message)
            result = None
            if isinstance(request, _Call):
                result = function(request.argument)
            else:
                function = request
                gc.collect()
            answer = pickle.dumps(result)
        except Exception:
            answer = pickle.dumps(WorkerFailed(traceback.format_exc()))
        _write_message(answers, answer)


def _take_over(descriptor: int, mode: str) -> IO[bytes]:
    """A standard stream for our use alone, so that a plug-in's `print` cannot get into an answer."""
    pipe = os.fdopen(os.dup(descriptor), mode)
    with Path(os.devnull).open(mode) as nothing:
        os.dup2(nothing.fileno(), descriptor)
    return pipe


def _listen(pipe: IO[bytes], requests: queue.SimpleQueue[bytes]) -> None:
    """The pipe closes when the parent ends, even if it is killed. The worker then ends too, whatever it does."""
    try:
        while True:
            requests.put(_read_message(pipe))
    finally:
        os._exit(0)
