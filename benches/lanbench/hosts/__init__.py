"""The programs that run on each host: one for each contender, and a noisy editor.

Each takes commands as words on its input, and says what happens as JSON lines. Times are
wall-clock, which all hosts share; their monotonic clocks differ.
"""

import json
import os


def say(**fields: object) -> None:
    os.write(1, (json.dumps(fields) + "\n").encode())
