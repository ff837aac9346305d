#!/usr/bin/env python3
"""Measures what checks at 60 Hz cost a Godot game's main thread, sending included.

The loads are 16 small checks, a byte array of 64 KiB, and a dictionary of 900 units.

Prints a Markdown table, and fails if the target is missed. GODOT names the editor, and
PLAYSYNC_BIN a binary to use in place of a fresh `dist` build.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from lanbench import lab

GODOT = os.environ.get("GODOT", str(lab.ROOT / "target/tools/godot/bin/godot"))
TARGET_MS = 0.2
FILES = {
    "project.godot": 'config_version=5\n[application]\nrun/main_scene="res://main.tscn"\n',
    "main.tscn": """[gd_scene format=3]
[ext_resource type="Script" path="res://checks.gd" id="1"]
[node name="Main" type="Node"]
script = ExtResource("1")
""",
    "playsync.toml": """[[editor]]
name = "editor"
godot = "."
args = ["--headless"]
judge = true
[[editor]]
name = "player"
godot = "."
args = ["--headless"]
player = true
judge = true
""",
}


def main() -> int:
    if "LANLAB_HOSTS" not in os.environ:
        return lab.run_inside(1, lab.release_binary(), [str(Path(__file__).resolve())])

    game = Path("game")
    game.mkdir()
    shutil.copy(lab.ROOT / "benches/checks.gd", game)
    for name, text in FILES.items():
        (game / name).write_text(text)

    def playsync(*arguments: str) -> str:
        command = lab.on(1, os.environ["PLAYSYNC_BIN"], *arguments)
        env = os.environ | {"GODOT": GODOT}
        done = subprocess.run(command, cwd=game, env=env, stdout=subprocess.PIPE, text=True)
        if done.returncode:
            sys.exit(f"playsync {arguments[0]} failed:\n{done.stdout}")
        return done.stdout

    playsync("install", ".")
    playsync("up")
    playsync("run", "--verdict")
    status = json.loads(playsync("status", "--json"))
    print("| Game | Addon alone, ms a frame | 16 checks add | 64 KiB of bytes | 900 units |")
    print("|---|--:|--:|--:|--:|")
    worst = 0.0
    for editor in sorted(status["editors"], key=lambda editor: editor["name"]):
        alone, *loaded = map(float, editor["verdict"]["text"].split())
        worst = max(worst, loaded[0] - alone)
        costs = " | ".join(f"{ms - alone:.3f}" for ms in loaded)
        print(f"| {editor['name']} | {alone:.3f} | {costs} |")
    print(f"\nThe node's count of checks: {status['session'].get('checks')}")
    outcome = "met" if worst < TARGET_MS else "missed"
    print(f"The target of {TARGET_MS} ms for 16 checks is {outcome}.")
    return 0 if worst < TARGET_MS else 1


if __name__ == "__main__":
    sys.exit(main())
