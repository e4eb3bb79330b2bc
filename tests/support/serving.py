"""`spimray serve`, a bare client of its WebSocket, and a proxy in front of it; all on loopback."""

import contextlib
import http.client
import json
import os
import queue
import re
import signal
import socket
import struct
import subprocess
import tempfile
import threading
import time

from support.paths import BUILD, COMMAND

IS_BUILT = (BUILD / "bin/spimray-serve").exists()


class Server:
    def __init__(self, *words, folder=None, env=None, port=0):
        self._log = tempfile.TemporaryFile("w+", errors="replace")
        self.process = subprocess.Popen(
            [COMMAND, "serve", *map(str, words), f"--port={port}"],
            cwd=folder,
            env={**os.environ, **(env or {})},
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
        )
        self.address = self.process.stdout.readline().strip()
        parts = re.fullmatch(r"http://127\.0\.0\.1:(\d+)/\?token=([0-9a-f]{48})", self.address)
        assert parts, self.log()
        self.port, self.token = int(parts[1]), parts[2]

    def log(self):
        self._log.seek(0)
        return self._log.read()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT)
        try:
            more, _ = self.process.communicate(timeout=60)
            assert (more, self.process.returncode) == ("", 130), self.log()
        finally:
            self.process.kill()
            self._log.close()

    def get(self, target, method="GET", **headers):
        """The response, with its `body`. TOKEN in the target stands for the token."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 90)) as link:
            named = {name.replace("_", "-"): value for name, value in headers.items()}
            link.request(method, target.replace("TOKEN", self.token), headers=named)
            response = link.getresponse()
            response.body = response.read()
            return response

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), 90)


class Socket:
    """A page without a browser."""

    def __init__(self, server, name="", origin=None):
        self.link = server.connect()
        self.link.sendall(
            (
                f"GET /socket?token={server.token}&tab={name} HTTP/1.1\r\nHost: localhost:1\r\n"
                f"Origin: {origin or 'http://localhost:1'}\r\nUpgrade: websocket\r\n"
                "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
                "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
            ).encode()
        )
        self._stream = self.link.makefile("rb")
        self.status = int(self._stream.readline().split()[1])
        while self._stream.readline().strip():
            pass
        self.state, self.parts, self.goodbye, self._count = {}, [], None, 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stream.close()
        self.link.close()

    def write(self, data, first=0x81):
        self.link.sendall(struct.pack("!BBHI", first, 0xFE, len(data), 0) + data)

    def order(self, do, /, **fields):
        self._count += 1
        self.write(json.dumps({"do": do, "n": self._count, **fields}).encode())

    def hello(self, **fields):
        self.order("hello", **{"picture": [48, 32], "slices": [0, 0], "cuts": False, **fields})
        return self.rest()

    def read(self, receipt=True):
        """One report, or None at the end."""
        with contextlib.suppress(ConnectionError, struct.error):
            first, size = struct.unpack("BB", self._stream.read(2))
            if size > 125:
                size = int.from_bytes(self._stream.read(2 if size == 126 else 8), "big")
            data = self._stream.read(size)
            if first == 0x89:
                return self.read(receipt)
            if first == 0x88:
                self.goodbye = data[2:].decode()
                return None
            report = json.loads(data.split(b"\n", 1)[0])
            self.state |= report["state"]
            self.parts += report["parts"]
            if receipt:
                self.write(json.dumps({"do": "got", "n": report["n"]}).encode())
            return report
        return None

    def rest(self):
        while self.state.get("heard") != self._count or not self.state["status"]["rests"]:
            assert self.read(), "the server has ended the link"
        return self.state


class Proxy:
    """A lossless link, with a rate in bits a second and a delay each way in seconds.
    With a prefix, it serves only that path, and takes it off."""

    def __init__(self, server, prefix="", rate=float("inf"), delay=0):
        self._server, self._prefix, self._rate, self._delay = server, prefix.encode(), rate, delay
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._links = []
        self.is_down = False
        self.waits = []  # for each piece from the server: when, its bytes, its time in the queue
        self.port = self._listener.getsockname()[1]
        self.address = f"http://127.0.0.1:{self.port}{prefix}/?token={server.token}"
        self._start(self._accept)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def cut(self):
        while self._links:
            with contextlib.suppress(OSError), self._links.pop() as link:
                link.shutdown(socket.SHUT_RDWR)

    @staticmethod
    def _start(work, *arguments):
        def quietly():
            with contextlib.suppress(OSError):
                work(*arguments)

        threading.Thread(target=quietly, daemon=True).start()

    def _accept(self):
        while True:
            self._start(self._join, self._listener.accept()[0])

    def _join(self, near):
        self._links.append(near)
        request = near.recv(1 << 16)
        if self.is_down or not request.startswith(b"GET " + self._prefix + b"/"):
            return near.shutdown(socket.SHUT_RDWR)
        self._links.append(far := self._server.connect())
        far.sendall(request.replace(self._prefix, b"", 1))
        for source, sink, waits in (near, far, []), (far, near, self.waits):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            pieces = queue.SimpleQueue()
            self._start(self._take, source, pieces, waits)
            self._start(self._give, sink, pieces)

    def _take(self, source, pieces, waits):
        free, piece = 0, True
        while piece:
            try:
                piece = source.recv(1 << 20)
            except OSError:
                piece = b""
            now = time.monotonic()
            waits.append((now, len(piece), max(free - now, 0)))
            free = max(free, now) + 8 * len(piece) / self._rate
            pieces.put((free + self._delay, piece))

    @staticmethod
    def _give(sink, pieces):
        while True:
            due, piece = pieces.get()
            time.sleep(max(due - time.monotonic(), 0))
            if not piece:
                return sink.shutdown(socket.SHUT_WR)
            sink.sendall(piece)
