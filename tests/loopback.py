"""Servers on loopback: any service, a chat model, and `cok serve` itself."""

import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

COK = [sys.executable, "-m", "cok_agent.cli"]


class Server(NamedTuple):
    url: str
    requests: list


class Stopped(str):
    """A model's text that ends for another reason than "stop"."""

    def __new__(cls, text, finish_reason):
        stopped = super().__new__(cls, text)
        stopped.finish_reason = finish_reason
        return stopped


class Request(BaseHTTPRequestHandler):
    @property
    def json(self):
        return json.loads(self.body)

    @property
    def fields(self):
        return dict(parse_qsl(self.body or urlsplit(self.path).query))

    def reply(self, body, status=200, length=None, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        headers = {"Content_Type": "application/json", "Content_Length": length or len(data), **headers}
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self):
        length = int(self.headers.get("Content-Length", 0))
        if len(body := self.rfile.read(length)) < length:  # The client was killed.
            return
        self.body, self.time = body.decode(), time.monotonic()
        self.server.requests.append(self)
        with suppress(ConnectionError):  # Some tests hang up on purpose.
            self.server.respond(self)

    def do_POST(self):
        self.do_GET()

    def do_HEAD(self):
        self.do_GET()

    def do_PATCH(self):
        self.do_GET()

    def log_message(self, *parts):
        pass


class _Listener(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def serve(respond, path="/api"):
    """`respond(request)` writes the reply."""
    with _Listener(("127.0.0.1", 0), Request) as listener:
        listener.respond, listener.requests = respond, []
        threading.Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield Server(f"http://127.0.0.1:{listener.server_port}{path}", listener.requests)
        finally:
            listener.shutdown()


def model_server(reply, models=("scripted",)):
    """An OpenAI-compatible server. Its `requests` are those for completions.

    `reply(last_message)` gives the model's text, an iterator of its pieces, a status to fail with while quoting the
    key, or a function that writes the reply as for `serve`.
    """

    def respond(request):
        if request.command == "GET":
            request.server.requests.remove(request)
            return request.reply({"object": "list", "data": [{"id": name} for name in models]})
        said = reply(request.json["messages"][-1]["content"])
        if callable(said):
            return said(request)
        if isinstance(said, int):
            return request.reply({"error": {"message": f"Bad key: {request.headers['Authorization']}"}}, said)
        whole, reason = {"id": "1", "model": "scripted"}, getattr(said, "finish_reason", "stop")
        usage = {"prompt_tokens": 10, "completion_tokens": 3, "total_tokens": 13}
        if not request.json.get("stream"):
            choice = {"index": 0, "message": {"role": "assistant", "content": "".join(said)}, "finish_reason": reason}
            return request.reply({**whole, "choices": [choice], "usage": usage})

        def send(delta, ending=None, **fields):
            chunk = {**whole, "choices": [{"index": 0, "delta": delta, "finish_reason": ending}], **fields}
            request.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())

        request.send_response(200)
        request.send_header("Content-Type", "text/event-stream")
        request.end_headers()
        for piece in re.findall(r"\s*\S+\s*", said) if isinstance(said, str) else said:
            send({"role": "assistant", "content": piece})
        send({}, reason, usage=usage)
        return request.wfile.write(b"data: [DONE]\n\n")

    return serve(respond, "/v1")


def hear_ctrl_c():
    """For a child process: a test run in the background would pass on its deafness to the signal."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def cok_serve(*options, program=COK, **environment):
    """Its `log` holds the lines that it has written to standard error since it started."""
    command, log = [*program, "serve", "--port", "0", *map(str, options)], []
    settings = {"stderr": subprocess.PIPE, "text": True, "env": os.environ | environment, "preexec_fn": hear_ctrl_c}

    def listen():
        for line in process.stderr:
            log.append(line)
            sys.stderr.write(line)

    with subprocess.Popen(command, **settings) as process:
        listener = threading.Thread(target=listen, daemon=True)
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://[\d.]+:\d+", line)))
            listener.start()
            yield SimpleNamespace(url=url, pid=process.pid, process=process, log=log)
        finally:
            process.terminate()
            process.wait()
        listener.join()
