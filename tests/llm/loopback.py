"""HTTP servers on free loopback ports."""

import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import monotonic, sleep


@contextmanager
def serving(post):
    """Call `post(handler, body)` for each POST, and yield the server's address."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            post(self, self.rfile.read(int(self.headers["Content-Length"])))

        def reply(self, status, kind, body=b"", **headers):
            self.send_response(status)
            for name, value in {"Content-Type": kind, **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def unanswered(listening=False):
    """The address of a port of ours that refuses connections or, if `listening`, never replies."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if listening:
            held.listen()
        yield f"http://127.0.0.1:{held.getsockname()[1]}"


def eventually(condition):
    deadline = monotonic() + 20
    while not condition():
        assert monotonic() < deadline, "It never happened."
        sleep(0.01)
