"""An editor whose game has errors and can be driven.

Beside an editor's words it takes `fail TEXT`, and `held`, a question. Its argument is the node's
home. With a second it is a player, which has that error as it starts.
"""

import os
import sys
import time
from collections import Counter
from pathlib import Path

from ..api import Connection, Json, encode
from . import say
from .editor import Editor


class Game(Editor):
    def __init__(self, home: Path, first_error: str | None) -> None:
        can = ["pause", "hold", "quit", "drive"]
        super().__init__(home, {"can": can, "player": bool(first_error), "pid": os.getpid()})
        self.hello["name"] = "player" if first_error else "Game"
        self.first_error = first_error
        self.errors: Counter[str] = Counter()
        self.held: set[str] = set()

    def connect(self) -> Connection:
        self.held.clear()
        node = super().connect()
        with self.lock:
            self.tell_errors()
        return node

    def obey(self, request: Json, at: float) -> None:
        if request["method"] == "drive":
            self.act(request["params"])
        super().obey(request, at)
        if request["method"] == "quit":
            sys.exit()
        if self.first_error and self.state != "editing":
            self.command(f"fail {self.first_error}")
            self.first_error = None

    def act(self, order: Json) -> None:
        name = order.get("input", {}).get("name")
        if order["do"] == "hold" and not order.get("dry"):
            self.held.add(name)
        elif order["do"] == "release":
            self.held -= {name} if name else self.held

    def command(self, word: str) -> None:
        if word.startswith("fail "):
            self.errors[word.removeprefix("fail ")] += 1
            self.tell_errors()
        elif word == "held":
            say(state=self.state, held=sorted(self.held), at=time.time())
        else:
            super().command(word)

    def move(self, action: str) -> bool:
        if (applies := super().move(action)) and action in ("play", "stop"):
            self.errors.clear()
            self.held.clear()
        return applies

    def tell_errors(self) -> None:
        for text, total in self.errors.items():
            error = {"kind": "script", "text": text, "total": total}
            self.send(encode(method="error", params=error))


if len(sys.argv) > 2:
    Game(Path(sys.argv[1]), sys.argv[2]).serve()
else:
    Game(Path(sys.argv[1]), None).run()
