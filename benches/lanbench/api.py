"""playsync's local API."""

import contextlib
import json
import socket
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]


def encode(**message: object) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"


class Connection:
    """A connection to the node of `home`, from the network that this thread is on."""

    def __init__(self, home: Path, **hello: object) -> None:
        node = json.loads((home / "node.json").read_text())
        self.socket = socket.create_connection(("127.0.0.1", node["port"]), timeout=60)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._lines = self.socket.makefile("rb")
        self.call("hello", token=node["token"], **hello)

    def call(self, method: str, /, **params: object) -> Json:
        """Sends a request and returns its result. Nothing else may be due from the node."""
        self.socket.sendall(encode(id=1, method=method, params=params))
        line = self._lines.readline()
        if not line:
            raise ConnectionError("the node hung up")
        answer = json.loads(line)
        if "result" not in answer:
            raise RuntimeError(f"{method} was answered with {answer}")
        return dict(answer["result"])

    def call_for_notification(self, method: str) -> Json:
        """Sends a request that is answered late, and returns the notification that comes first."""
        self.socket.sendall(encode(id=1, method=method, params={}))
        return dict(json.loads(self._lines.readline())["params"])

    def lines(self) -> Iterator[bytes]:
        """Whatever arrives, until the connection ends."""
        with contextlib.suppress(OSError):
            self.socket.settimeout(None)
            yield from (line for line in self._lines if line.endswith(b"\n"))

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self.socket.close()
