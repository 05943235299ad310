"""A server for one person's browser: on loopback, behind a token, and closed to every other site."""

import hmac
import json
import logging
import mimetypes
import os
import queue
import secrets
import sys
import threading
import webbrowser
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from flask import Flask, Response, abort, g, redirect, request
from werkzeug.exceptions import HTTPException
from werkzeug.serving import make_server
from werkzeug.wrappers import Response as AnyResponse

from merge_system.errors import MergeError
from merge_system.system.parallel import stop_forking
from merge_system.text.display import block
from merge_system.web.address import listen, remember

Body = TypeVar("Body")
_Job = tuple[Callable[[], object], Future[object]]

_MAX_REQUEST_BYTES = 64 * 2**20
# Python takes these from the system. On Windows, another program may have made `.js` plain text, which no browser runs.
_STATIC_TYPES = {".css": "text/css", ".html": "text/html", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
    "X-Served-By": "merge",
}


class NoBody(msgspec.Struct):
    """For a call that takes nothing."""


class _Hello(msgspec.Struct):
    challenge: str


class LocalServer:
    """Serves `page` from the static folder, and the calls that `reads` and `writes` add, as POST /api/NAME.

    With a `record` to keep its address in, the tabs of this server carry on with the next one.
    """

    def __init__(self, page: str, port: int = 0, record: Path | None = None) -> None:
        listener, self._address = listen(port, record)
        self._record = record
        self._salt = secrets.token_hex(16)
        self._token = self._address.sign(f"token {self._salt}")
        self._launch_codes: set[str] = set()
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self.is_finished = False
        for ending, kind in _STATIC_TYPES.items():
            mimetypes.add_type(kind, ending)
        self._app = app = Flask(__name__)
        app.config["MAX_CONTENT_LENGTH"] = _MAX_REQUEST_BYTES
        app.before_request(self._guard)
        app.after_request(self._finish_response)
        app.register_error_handler(Exception, _explain)
        app.add_url_rule("/", "page", lambda: app.send_static_file(page))
        logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its log would show the token
        with listener:
            # The server takes a copy of the socket.
            self._server = make_server("127.0.0.1", self._address.port, app, threaded=True, fd=listener.fileno())
        self._origin = f"http://127.0.0.1:{self._address.port}"
        self.url = f"{self._origin}/?token={self._token}"
        self.reads("key", NoBody, lambda _: self._address.key)
        self.reads("hello", _Hello, self._hello)

    def reads(self, name: str, body: type[Body], function: Callable[[Body], object]) -> None:
        """`function` may run beside any other."""

        def call() -> Response:
            # The standard library's JSON takes paths that are not UTF-8.
            answer = function(msgspec.convert(json.loads(request.get_data()), body))
            return Response(json.dumps(msgspec.to_builtins(answer)), mimetype="application/json")

        self._app.add_url_rule(f"/api/{name}", name, call, methods=["POST"])

    def writes(self, name: str, body: type[Body], function: Callable[[Body], object]) -> None:
        """`function` runs in the main thread, one call at a time, where Ctrl-C reaches it."""

        def enqueue(given: Body) -> object:
            result: Future[object] = Future()
            self._jobs.put((lambda: function(given), result))
            g.may_finish = True
            return result.result()

        self.reads(name, body, enqueue)

    def serve(self, *, open_browser: bool) -> None:
        """Until a call has set `is_finished`, or Ctrl-C while nothing is being done."""
        stop_forking()
        if self._record:
            remember(self._address, self._record)
        threading.Thread(target=self._server.serve_forever, args=(0.1,), daemon=True).start()
        # Without a display, a text browser would take over the terminal.
        if open_browser and (sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}):
            # Other users can read a browser's command line, so it gets a code that works once.
            code = secrets.token_urlsafe(24)
            self._launch_codes.add(code)
            threading.Thread(target=_open_in_browser, args=(f"{self._origin}/?launch={code}",), daemon=True).start()
        try:
            while job := self._next_job():
                function, result = job
                try:
                    result.set_result(function())
                except Exception as error:
                    result.set_exception(error)
        finally:
            self._server.shutdown()
            self._server.socket.close()
        if self._record and self.is_finished:
            self._record.unlink(missing_ok=True)

    def _hello(self, asked: _Hello) -> dict[str, str]:
        return {"salt": self._salt, "proof": self._address.sign(f"proof {self._salt} {asked.challenge}")}

    def _next_job(self) -> _Job | None:
        with suppress(KeyboardInterrupt):
            # On Windows, Ctrl-C does not end a wait that has no time-out.
            while True:
                with suppress(queue.Empty):
                    return self._jobs.get(timeout=1)
        return None

    def _guard(self) -> AnyResponse | None:
        # Any port, because a forwarded one may differ; a site that points its own name at loopback is refused.
        host = request.headers.get("Host", "")
        if host.partition(":")[0] not in ("127.0.0.1", "localhost"):
            abort(403, "This page answers only to 127.0.0.1 and localhost.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "Requests from other sites are refused.")
        if request.endpoint in ("static", "hello"):
            return None
        if (code := request.args.get("launch", "")) in self._launch_codes:
            self._launch_codes.discard(code)
            return redirect(f"/?token={self._token}")
        given = request.headers.get("X-Token") or request.args.get("token", "")
        if hmac.compare_digest(given.encode(errors="replace"), self._token.encode()):
            return None
        if request.method != "GET":
            abort(403, "Open the whole address that merge printed, with its token.")
        page = self._app.send_static_file("locked.html")
        page.status_code = 403
        return page

    def _finish_response(self, response: Response) -> Response:
        response.headers.update(_HEADERS)
        if self.is_finished and g.get("may_finish"):
            response.call_on_close(lambda: self._jobs.put(None))
        return response


def _open_in_browser(url: str) -> None:
    if sys.platform == "win32":
        # `webbrowser` may start a browser by its bare name, which Windows looks for among the working files first.
        with suppress(OSError):
            os.startfile(url)
    else:
        webbrowser.open(url)


def _explain(error: Exception) -> tuple[dict[str, str | None], int]:
    if isinstance(error, HTTPException):
        return {"error": error.description}, error.code or 500
    if isinstance(error, MergeError | OSError):
        return {"error": block(str(error))}, 409
    if isinstance(error, msgspec.ValidationError | json.JSONDecodeError):
        return {"error": block(str(error))}, 400
    logging.getLogger(__name__).error("This is a fault in merge; please report it.", exc_info=error)
    return {"error": f"This is a fault in merge; the terminal has the details. {block(repr(error))}"}, 500
