"""A loopback server that speaks both providers' protocols, and says what a test tells it to."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Cut(NamedTuple):
    """A reply that ran into the token limit."""

    text: str


class Declined(NamedTuple):
    """A refusal, as each provider tells of it."""

    text: str


# The server reads the prompt, and never answers.
SILENCE = object()


class Raw(NamedTuple):
    status: int
    body: str = '{"error": {"message": "no"}}'
    location: str = ""


def fenced(text):
    return f"```python\n{text}```"


def edit(path, old, new):
    return f"EDIT {path}\n{fenced(old)}\n{fenced(new)}\n"


def explaining(reason):
    """A reply that gives one reason for each finding that the prompt offers to have explained."""
    return lambda prompt: "".join(f"EXPLAIN {name}: {reason}\n" for name in re.findall(r"EXPLAIN (\w{10}):", prompt))


def passing(prompt, verdict="pass"):
    items = re.findall(r"^# Item (\d+)$", prompt, re.MULTILINE)
    return json.dumps({"verdicts": [{"item": int(item), "verdict": verdict, "reason": "my word"} for item in items]})


class ModelServer(ThreadingHTTPServer):
    """Each role has a reply, a list of replies whose last repeats, or a function of the prompt."""

    def __init__(self, provider):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.provider, self.calls = provider, []
        self.tokens_per_call = 1000
        self.executor, self.judge = "UNSURE", passing
        self.analyst = json.dumps({"fork": "wants tax", "upstream": "wants fees", "concern": ""})
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def settings(self, **more):
        url = f"http://127.0.0.1:{self.server_port}" + "/v1" * (self.provider == "openai")
        return {"provider": self.provider, "name": "small", "base_url": url, **more}

    def prompts(self, role):
        return [call["prompt"] for call in self.calls if call["role"] == role]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        system, prompt = body.get("system") or body["messages"][0]["content"], body["messages"][-1]["content"]
        role = {"resolve": "executor", "explain": "analyst", "review": "judge"}[system.split()[1]]
        self.server.calls.append({"role": role, "prompt": prompt, "model": body["model"], "headers": str(self.headers)})
        reply = getattr(self.server, role)
        if isinstance(reply, list):
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        reply = reply(prompt) if callable(reply) else reply
        if reply is SILENCE:
            self.rfile.read()  # It ends when the client gives up.
            return
        status, text = reply[:2] if isinstance(reply, Raw) else (200, json.dumps(self._message(reply)))
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Retry-After-Ms": "1"}.items():
            self.send_header(name, value)
        if isinstance(reply, Raw) and reply.location:
            self.send_header("Location", reply.location)
        self.end_headers()
        self.wfile.write(text.encode())

    def _message(self, reply):
        text, is_cut = (reply.text, True) if isinstance(reply, Cut) else (reply, False)
        is_declined = isinstance(reply, Declined)
        # As a proxy, the server gets the whole URL for a path.
        if self.path.endswith("/v1/messages"):
            ending = "max_tokens" if is_cut else "end_turn"
            return {
                "type": "message",
                "role": "assistant",
                "content": [{"type": "text", "text": reply.text if is_declined else text}],
                "stop_reason": "refusal" if is_declined else ending,
                "usage": {"input_tokens": self.server.tokens_per_call - 100, "output_tokens": 100},
            }
        assert self.path.endswith("/v1/chat/completions")
        choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "length" if is_cut else "stop"}
        if is_declined:
            choice["message"] = {"role": "assistant", "content": None, "refusal": reply.text}
        return {"choices": [choice], "usage": {"total_tokens": self.server.tokens_per_call}}
