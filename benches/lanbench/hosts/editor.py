"""An editor on playsync's local API. It obeys and answers at once, and reconnects by itself.

Its words are its user's `play`, `pause`, `resume` and `stop`; `reload` and `return`; and
`state`, a question. Its arguments are the node's home and, if any, more of its `hello` as JSON.
"""

import contextlib
import json
import secrets
import sys
import threading
import time
from pathlib import Path

from ..api import Connection, Json, encode
from . import say

# For each action, the states that it applies in and the state that it ends in.
MOVES = {
    "play": ({"editing"}, "playing"),
    "pause": ({"playing", "held"}, "paused"),
    "resume": ({"paused", "held"}, "playing"),
    "stop": ({"playing", "paused", "held"}, "editing"),
}


class Editor:
    def __init__(self, home: Path, hello: Json) -> None:
        self.home, self.hello = home, hello
        self.instance = secrets.token_hex(8)
        self.state = "editing"
        self.node: Connection | None = None
        self.lock = threading.Lock()
        self.present = threading.Event()
        self.present.set()

    def serve(self) -> None:
        while self.present.wait():
            with contextlib.suppress(OSError):
                node = self.connect()
                say(up=True, at=time.time())
                for line in node.lines():
                    at = time.time()
                    with self.lock:
                        self.obey(json.loads(line), at)
                node.close()
            time.sleep(0.2)

    def connect(self) -> Connection:
        hello = {"name": "Game", "instance": self.instance, "can": ["pause", "hold"], **self.hello}
        self.node = Connection(self.home, state=self.state, **hello)
        return self.node

    def obey(self, request: Json, at: float) -> None:
        answer = encode(id=request["id"], result={"ok": True})
        if (method := request["method"]) in MOVES:
            say(heard=method, at=at)
            if self.move(method) and request["params"].get("hold"):
                self.state = "held"
            answer += encode(method="state", params={"state": self.state})
        self.send(answer)

    def command(self, word: str) -> None:
        if word == "reload":
            self.present.clear()
            self.send(encode(method="bye", params={"reason": "reload"}))
            if self.node:
                self.node.close()
        elif word == "return":
            self.present.set()
        elif word in MOVES and self.move(word):
            line = encode(method="state", params={"state": self.state, "by": "user"})
            at = time.time()
            self.send(line)
            say(sent=word, state=self.state, at=at)
        else:
            say(state=self.state, at=time.time())

    def move(self, action: str) -> bool:
        before, after = MOVES[action]
        if applies := self.state in before:
            self.state = after
        return applies

    def send(self, lines: bytes) -> None:
        with contextlib.suppress(OSError):
            if self.node:
                self.node.socket.sendall(lines)

    def run(self) -> None:
        threading.Thread(target=self.serve, daemon=True).start()
        for line in sys.stdin:
            with self.lock:
                self.command(line.strip())


if __name__ == "__main__":
    Editor(Path(sys.argv[1]), json.loads(sys.argv[2]) if sys.argv[2:] else {}).run()
