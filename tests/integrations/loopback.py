"""Servers on loopback: stand-ins for a model and for LangSmith, and `cok serve` itself."""

import json
import os
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):  # Some tests hang up on purpose.
            super().handle_error(request, address)


@contextmanager
def json_server(respond):
    """`respond(path, headers, body)` returns a status and a JSON value. `requests` holds its arguments."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            request = (self.path, self.headers, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            requests.append(request)
            status, value = respond(*request)
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(value).encode())

        do_GET = do_POST = do_PATCH = answer

        def log_message(self, *args):
            pass

    with _Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", requests=requests)
        finally:
            server.shutdown()


def model_server(reply):
    """An OpenAI-compatible server. `reply(last_message)` returns the model's text, or a status to fail with."""

    def respond(path, headers, body):
        if path.endswith("/models"):
            return 200, {"data": [{"id": "scripted"}]}
        text = reply(json.loads(body)["messages"][-1]["content"])
        if isinstance(text, int):
            return text, {"error": {"message": f"Refused {headers['Authorization']}"}}
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
        return 200, {"id": "1", "model": "scripted", "choices": [choice], "usage": usage}

    return json_server(respond)


@contextmanager
def cok_serve(*options, **environment):
    command = [sys.executable, "-m", "cok_agent.cli", "serve", "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | environment) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://[\d.]+:\d+", line)))
            threading.Thread(target=sys.stderr.writelines, args=[process.stderr], daemon=True).start()
            yield SimpleNamespace(url=url, pid=process.pid)
        finally:
            process.terminate()
            process.wait()
