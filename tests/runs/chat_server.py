"""An OpenAI-compatible chat server on loopback, which finds the names that it has been told."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

NAMES = {"Ada": "PER", "Boris": "PER", "Oslo": "LOC", "Lima": "LOC"}


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict

    @property
    def text(self):
        return json.loads(self.body["messages"][-1]["content"])["text"]


class Reply(NamedTuple):
    status: int
    body: object
    headers: tuple = ()


def completion(content, finish_reason="stop", **message):
    choice = {"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish_reason}
    return Reply(200, {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 7}})


def entities(*pairs):
    return completion(json.dumps({"entities": [{"text": text, "label": label} for text, label in pairs]}))


def error(status, message, **headers):
    return Reply(status, {"error": {"message": message}}, tuple(headers.items()))


class ChatServer(ThreadingHTTPServer):
    """`reply(request)` may give a `Reply` in place of the right answer."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}/v1"
        self.requests = []
        self.reply = lambda request: None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Tests kill clients."""

    def asked(self):
        """The texts since the last call."""
        requests, self.requests = self.requests, []
        return [request.text for request in requests]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = Request(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        self.server.requests.append(request)
        reply = self.server.reply(request) or entities(
            *(pair for pair in NAMES.items() if pair[0] in request.text)
        )
        content = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        for name, value in reply.headers:
            self.send_header(name.replace("_", "-"), value)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
