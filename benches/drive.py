#!/usr/bin/env python3
"""Measures how quickly Godot games are driven, beside godot-e2e, and what that costs unused.

Prints Markdown tables; docs/reference/performance.md explains them. GODOT names the editor, and
PLAYSYNC_BIN a binary to measure in place of a fresh `dist` build.
"""

import argparse
import importlib
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lanbench import lab
from lanbench.api import Connection

GODOT = os.environ.get("GODOT", str(lab.ROOT / "target/tools/godot/bin/godot"))
E2E_VERSION = "1.3.0"
E2E_SOURCE = "https://github.com/RandallLiuXin/godot-e2e"
FRAME_SECONDS = 1 / 60
SAMPLES = 21
# Each round has four steps.
ROUNDS = 50
SCENE = '[gd_scene format=3]\n[node name="Main" type="Node"]\n'
PROJECT = """config_version=5
[application]
config/name="Drive"
run/main_scene="res://main.tscn"
[autoload]
Bench="*res://drive.gd"
"""
ENTRY = '[[editor]]\nname = "{}"\ngodot = "game"\nplayer = {}\nargs = ["--headless"]\n'
ENTRIES = [("editor", "false"), ("player", "true")]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--e2e-addon", type=Path, help="a copy of addons/godot_e2e, if offline")
    addon = parser.parse_args().e2e_addon
    if "LANLAB_HOSTS" in os.environ:
        lab.within(1, lambda: measure(addon))
        return 0

    binary = lab.release_binary()
    with tempfile.TemporaryDirectory(prefix="e2e") as folder:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", folder]
        subprocess.run([*pip, f"godot-e2e=={E2E_VERSION}"], check=True)
        if addon is None:
            clone = ["git", "clone", "--quiet", "--depth=1", f"--branch=v{E2E_VERSION}"]
            subprocess.run([*clone, E2E_SOURCE, f"{folder}/source"], check=True)
            addon = Path(folder, "source/addons/godot_e2e")
        arguments = [str(Path(__file__).resolve()), f"--e2e-addon={addon.resolve()}"]
        return lab.run_inside(1, binary, arguments, folder)


def measure(e2e_addon: Path) -> None:
    playsync("install", str(write_game("game")))
    Path("playsync.toml").write_text("".join(ENTRY.format(*entry) for entry in ENTRIES))
    playsync("up")
    playsync("play")
    unused = {name: unused_ms(name) for name, _ in ENTRIES}
    node = Connection(Path.home() / ".playsync", client=True)

    print("| Median (90th percentile) | Tick that sees `hold` | `press` | `get`, frames |")
    print("|---|--:|--:|--:|")
    for limit in (0, 60):
        for game in ("player", "editor"):
            call(node, game, "limit_frames", limit)
            held = [ticks_until_input(node, game, "hold") for _ in range(SAMPLES)]
            pressed = [ticks_until_input(node, game, "press") for _ in range(SAMPLES)]
            frames = [frames_until_value(node, game) for _ in range(SAMPLES)]
            label = game + (f", max_fps {limit}" if limit else "")
            cells = [spread(held, 0), spread(pressed, 0), spread(frames, 2)]
            print(f"| {label} | {' | '.join(cells)} |", flush=True)
            call(node, game, "limit_frames", 0)

    print("\n| ms a frame | Unused driving | The addon, never driven | Idle after driving |")
    print("|---|--:|--:|--:|")
    for game, (part, whole) in unused.items():
        print(f"| {game} | {part} | {whole} | {call(node, game, 'time_addon'):.3f} |")

    print(f"\n| {4 * ROUNDS} steps | Seconds |\n|---|--:|")
    for game in ("player", "editor"):
        print(f"| playsync, {game} | {steps_of_playsync(node, game):.2f} |", flush=True)
    node.close()
    playsync("down")
    print(f"| godot-e2e {E2E_VERSION} | {steps_of_e2e(e2e_addon):.2f} |")


def playsync(*arguments: str) -> str:
    command = [os.environ["PLAYSYNC_BIN"], *arguments]
    env = os.environ | {"GODOT": GODOT}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"playsync {arguments[0]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def write_game(name: str, autoloads: str = "") -> Path:
    folder = Path(name).absolute()
    folder.mkdir()
    shutil.copy(lab.ROOT / "benches/drive.gd", folder)
    (folder / "main.tscn").write_text(SCENE)
    (folder / "project.godot").write_text(PROJECT + autoloads)
    return folder


def unused_ms(game: str) -> list[str]:
    """What driving and the whole addon cost before the game is first driven."""

    def printed() -> re.Match[str] | None:
        time.sleep(1)
        return re.search(r"unused: ([\d.]+ [\d.]+)", playsync("logs", game))

    return lab.wait(f"{game} to time its frames", printed)[1].split()


def drive(node: Connection, game: str, do: str, **params: object) -> Any:  # noqa: ANN401
    result = node.call("drive", who=game, do=do, **params)
    if not result["ok"]:
        sys.exit(f"{do} failed: {result['error']}")
    return result["editors"][0].get("value")


def call(node: Connection, game: str, method: str, *args: object) -> float:
    return float(drive(node, game, "call", target="Bench", method=method, args=args) or 0)


def idle() -> None:
    """Ends at any point of a game's frame, and of its editor's sleep."""
    time.sleep(random.uniform(0.04, 0.09))


def ticks_until_input(node: Connection, game: str, do: str) -> float:
    idle()
    sent = time.time()
    drive(node, game, do, input="jump")
    drive(node, game, "release")
    call(node, game, "await_tick")
    return call(node, game, "ticks_until_jump", sent)


def frames_until_value(node: Connection, game: str) -> float:
    idle()
    sent = time.monotonic()
    drive(node, game, "get", what="Bench:jumps")
    return (time.monotonic() - sent) / FRAME_SECONDS


def spread(samples: list[float], digits: int) -> str:
    tenths = statistics.quantiles(samples, n=10)
    return f"{statistics.median(samples):.{digits}f} ({tenths[-1]:.{digits}f})"


def time_steps(
    jump: Callable[[], object], click: Callable[[], object], read: Callable[[str], int]
) -> float:
    """Each input is followed by a reading, which must show it."""
    jumps = read("jumps")
    began = time.monotonic()
    for count in range(1, ROUNDS + 1):
        jump()
        assert read("jumps") == jumps + count
        click()
        assert read("clicks") == count
    return time.monotonic() - began


def steps_of_playsync(node: Connection, game: str) -> float:
    return time_steps(
        lambda: drive(node, game, "press", input="jump", frames=1),
        lambda: drive(node, game, "click", target="Go"),
        lambda name: int(drive(node, game, "get", what=f"Bench:{name}")),
    )


def steps_of_e2e(addon: Path) -> float:
    folder = write_game("e2e", 'AutomationServer="*res://addons/godot_e2e/automation_server.gd"\n')
    shutil.copytree(addon, folder / "addons/godot_e2e")
    e2e = importlib.import_module("godot_e2e").GodotE2E
    with e2e.launch(str(folder), GODOT, timeout=60, extra_args=["--headless"]) as game:
        return time_steps(
            lambda: game.press_action("jump"),
            lambda: game.click_node("/root/Bench/Go"),
            lambda name: int(game.get_property("/root/Bench", name)),
        )


if __name__ == "__main__":
    sys.exit(main())
