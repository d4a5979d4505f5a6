"""A web server on loopback that answers as a test tells it to, and keeps what it was asked."""

import threading
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Publisher:
    url: str
    answer: Callable[[BaseHTTPRequestHandler], None] = lambda request: request.send_error(404)
    requests: list[BaseHTTPRequestHandler] = field(default_factory=list)

    def serve(self, body=b"", status=200, **headers):
        """A header is named like `Retry_After`, and left out if it is None."""
        body = body.encode() if isinstance(body, str) else body

        def answer(request):
            request.send_response(status)
            for name, value in {"Content_Length": len(body), **headers}.items():
                if value is not None:
                    request.send_header(name.replace("_", "-"), value)
            request.end_headers()
            request.wfile.write(body)

        self.answer = answer


@contextmanager
def publishing():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            publisher.requests.append(self)
            with suppress(ConnectionError):  # a client may hang up on what it refuses
                publisher.answer(self)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        publisher = Publisher(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield publisher
        server.shutdown()
