"""An editor that only logs, 10,000 lines a second. Each second it says how many it got out."""

import itertools
import json
import sys
import threading
import time
from pathlib import Path

from ..api import Connection, encode
from . import say

LINES, PERIOD = 100, 0.01
TEXT = "Player 7 moved to (12.50, 0.00, -3.25); 14 of 64 bodies are awake, in physics step"

solo = {"enter": False, "exit": False, "pause": False}
node = Connection(Path(sys.argv[1]), name="Noisy", instance="noisy", state="editing", follow=solo)
batch = b"".join(
    encode(method="log", params={"level": "info", "text": f"{TEXT} {n}"}) for n in range(LINES)
)
lock = threading.Lock()


def answer() -> None:
    for line in node.lines():
        with lock:
            node.socket.sendall(encode(id=json.loads(line)["id"], result={"ok": True}))


threading.Thread(target=answer, daemon=True).start()
start = time.monotonic()
for turn in itertools.count(1):
    with lock:
        node.socket.sendall(batch)
    time.sleep(max(0, start + turn * PERIOD - time.monotonic()))
    if turn % round(1 / PERIOD) == 0:
        say(lines_a_second=turn * LINES / (time.monotonic() - start), at=time.time())
