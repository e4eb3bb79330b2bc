"""A web server on loopback for a folder, which can be told to misbehave."""

import re
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", length=None):
        self.send_response(status)
        if self.server.retry_after:
            self.send_header("Retry-After", str(self.server.retry_after))
        self.send_header("Content-Length", str(length or len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        server, name = self.server, unquote(urlsplit(self.path).path)[1:]
        server.requests.append(self.path)
        fault = server.faults[name].pop(0) if server.faults.get(name) else None
        if fault == "stall":
            server.stalled.set()
            server.closing.wait()
        if fault == "cut":
            self.answer(200, b"x", length=1000)
        if fault in ("stall", "cut"):
            self.close_connection = True
            return
        if fault or not (server.folder / name).is_file():
            return self.answer(fault or server.absent)
        body = (server.folder / name).read_bytes()
        span = re.fullmatch(r"bytes=(\d*)-(\d+)", self.headers.get("Range", ""))
        if span and server.takes_ranges:
            first, last = span.groups()
            return self.answer(
                206, body[int(first) : int(last) + 1] if first else body[-int(last) :]
            )
        self.answer(200, body)


class Server(ThreadingHTTPServer):
    """`faults` maps a file to what its next requests meet: a status, "stall" or "cut"."""

    def __init__(self, folder, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.requests, self.faults, self.takes_ranges = folder, [], {}, True
        self.absent, self.retry_after = 404, None
        self.stalled, self.closing = threading.Event(), threading.Event()
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        """A client may hang up once it has its range."""

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
