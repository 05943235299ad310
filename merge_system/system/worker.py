"""One spawned worker: a new Python that is asked through its standard input, and answers on its standard output.

`multiprocessing` would start it with the current folder first on `sys.path`, and that folder holds upstream's files.
"""

import gc
import io
import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
from contextlib import suppress
from functools import _lru_cache_wrapper, lru_cache
from pathlib import Path
from typing import IO, Any

from merge_system.system.parallel import become_worker

_START = "import sys; sys.path[:] = sys.argv[1:]; from merge_system.system.worker import serve; serve()"
_LENGTH_BYTES = 8


class WorkerFailed(Exception):
    pass


class Worker:
    """It starts when it is first asked, and again if it has ended."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def load(self, job: bytes) -> None:
        """`job` is a function and its items, `pickled`."""
        self._ask(job)

    def run(self, chunk: range) -> list[Any]:
        """The results for the items at these indices."""
        return self._ask(pickle.dumps(chunk))

    def unload(self) -> None:
        """Ends the job's git processes. On Windows, the files that they hold open could not be removed."""
        with suppress(WorkerFailed):
            self._ask(pickle.dumps((None, ())))

    def _ask(self, request: bytes) -> list[Any]:
        try:
            if self._process is None or self._process.poll() is not None:
                self._process = _start()
            assert self._process.stdin and self._process.stdout
            _send(self._process.stdin, request)
            answer: list[Any] | WorkerFailed = pickle.loads(_receive(self._process.stdout))
        except Exception as error:
            raise WorkerFailed(f"a worker gave no answer: {error!r}") from error
        if isinstance(answer, WorkerFailed):
            raise answer
        return answer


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


def _send(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(_LENGTH_BYTES) + message)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytes:
    length = int.from_bytes(pipe.read(_LENGTH_BYTES))
    message = pipe.read(length)
    if not message or len(message) < length:
        raise EOFError
    return message


def serve() -> None:
    """The worker's side."""
    become_worker()
    # As in the parent: frequent collections would cost a fifth of the time.
    gc.set_threshold(200_000)
    answers = _take_over(1, "wb")
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(_take_over(0, "rb"), requests), daemon=True).start()
    function: Any = None
    items: Any = ()
    while True:
        message = requests.get()
        try:
            request = pickle.loads(message)
            results = []
            if isinstance(request, range):
                results = [function(items[index]) for index in request]
            else:
                function, items = request
                gc.collect()
            answer = pickle.dumps(results)
        except Exception:
            answer = pickle.dumps(WorkerFailed(traceback.format_exc()))
        _send(answers, answer)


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
            requests.put(_receive(pipe))
    finally:
        os._exit(0)
