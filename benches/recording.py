#!/usr/bin/env python3
"""Measures what recording costs games and their node, and how large and slow a report is.

Prints Markdown tables; docs/reference/performance.md explains them. `windows`, `pictures` and
`report` need Xvfb and openbox, and `report` needs `.ci/page install`. GODOT names the editor, and
PLAYSYNC_BIN a binary to measure in place of a fresh `dist` build.
"""

import argparse
import base64
import json
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from lanbench import lab
from lanbench.api import Connection, Json, encode
from lanbench.node import Node
from playtest import GODOT, start_desktop

SECONDS = 10
GAME = """extends Node2D
var tick: int = 0
func _ready() -> void:
	Engine.max_fps = 60
	for number: int in 40:
		var label: Label = Label.new()
		label.text = "Player %d" % number
		label.modulate = Color.from_hsv(number / 40.0, 0.7, 1.0)
		add_child(label)
func _physics_process(_delta: float) -> void:
	tick += 1
	for label: Label in get_children():
		var number: int = label.get_index()
		label.position = Vector2(280, 160) + Vector2.from_angle(tick * 0.01 + number) * number * 4
		if number < 8:
			Playsync.watch("place %d" % number, label.position)
	if tick % 12 == 0:
		print("Player 7 is at %s, on tick %d" % [get_child(7).position, tick])
func time_pictures(width: float) -> Array[float]:
	var pictures: RefCounted = load("res://addons/playsync/drive/pictures.gd").new()
	var times: Array[float] = []
	var bytes: int = 0
	for number: int in 15:
		await get_tree().process_frame
		var began: int = Time.get_ticks_usec()
		bytes = pictures.take({"width": width}, get_tree().root).value.size
		times.append((Time.get_ticks_usec() - began) / 1000.0)
	times.sort()
	return [times[7], bytes]
"""
FILES = {
    "main.gd": GAME,
    "project.godot": """config_version=5
[application]
run/main_scene="res://main.tscn"
[audio]
driver/driver="Dummy"
[display]
window/size/viewport_width=640
window/size/viewport_height=360
[rendering]
renderer/rendering_method="gl_compatibility"
""",
    "main.tscn": """[gd_scene format=3]
[ext_resource type="Script" path="res://main.gd" id="1"]
[node name="Main" type="Node2D"]
script = ExtResource("1")
""",
}
PLAYERS = """tile = false
[[editor]]
name = "player"
godot = "."
player = true
count = %d
args = %s
"""


def main() -> int:
    rows: dict[str, Callable[[], None]] = {
        "headless": lambda: costs(["--headless"]),
        "windows": lambda: costs([]),
        "pictures": pictures,
        "report": report,
        "memory": memory,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of: {', '.join(rows)}")
    chosen = parser.parse_args().rows or list(rows)
    if unknown := [row for row in chosen if row not in rows]:
        parser.error(f"no row is named {unknown[0]}")
    if "LANLAB_HOSTS" not in os.environ:
        binary = lab.release_binary()
        script = str(Path(__file__).resolve())
        return max(lab.run_inside(1, binary, [script, row]) for row in chosen)
    os.environ["GODOT"] = GODOT
    rows[chosen[0]]()
    return 0


def make_game(args: list[str], count: int = 4) -> None:
    if not args:
        start_desktop()
    os.mkdir("game")
    for name, text in {**FILES, "playsync.toml": PLAYERS % (count, json.dumps(args))}.items():
        Path("game", name).write_text(text)
    Node(1, "lan").run("install", "game")


def play(config: str, film: bool) -> tuple[Node, str]:
    """Plays four games, and returns their node with the cells of a row."""
    node = Node(1, "lan")
    (node.home / "config.toml").write_text(config)
    node.start()
    with closing(node.client()) as client:
        client.call("record", film=film)
        node.run("up", "--file", "game/playsync.toml")
        node.run("play", "--wait")
        time.sleep(3)
        began = time.monotonic()
        before = node.usage().cpu_seconds
        games_before = games(client)
        time.sleep(SECONDS)
        share = (node.usage().cpu_seconds - before) / (time.monotonic() - began)
        cpu_ms, frames = (new - old for new, old in zip(games(client), games_before, strict=True))
        stopped = time.monotonic()
        node.run("stop", "--wait")
        stop_ms = (time.monotonic() - stopped) * 1000
    node.stop(kill=False)
    return node, f"{cpu_ms / frames:.3f} | {share:.2%} | {stop_ms:.0f}"


def games(client: Connection) -> tuple[float, float]:
    """The processor time of the games' main threads in milliseconds, and their frames."""
    rows = client.call("status")["editors"]
    times = (Path(f"/proc/{row['pid']}/schedstat").read_text().split()[0] for row in rows)
    return sum(map(int, times)) / 1e6, sum(row["frame"] for row in rows)


def costs(args: list[str]) -> None:
    make_game(args)
    kind = "headless" if args else "in windows"
    print(f"| Four games, {kind} | A game, ms a frame | The node, of a core | Stop, ms |")
    print("|---|--:|--:|--:|")
    for name, config, film in [
        ("Not recorded", "keep_plays = 0", False),
        ("Recorded", "", False),
        ("With a filmstrip", "", True),
    ]:
        print(f"| {name} | {play(config, film)[1]} |", flush=True)


def pictures() -> None:
    """How long the addon holds up one game for a picture, by the game's own clock."""
    make_game([], count=1)
    node = Node(1, "lan")
    node.start()
    node.run("up", "--file", "game/playsync.toml")
    node.run("play", "--wait")
    print("| A picture of a 640 x 360 window | The game waits, median of 15 | Its size |")
    print("|---|--:|--:|")
    with closing(node.client()) as client:
        for name, width in [("For the filmstrip, once a second", 240), ("At an error", 960)]:
            order = {"do": "call", "target": "Main", "method": "time_pictures", "args": [width]}
            ms, size = client.call("drive", who="all", **order)["editors"][0]["value"]
            print(f"| {name} | {ms:.1f} ms | {size / 1000:.1f} kB |", flush=True)
    node.run("down")
    node.stop(kill=False)


def report() -> None:
    make_game([])
    node, _ = play("", film=True)
    folder = node.home / "plays/1"
    stretch(folder, 600_000)
    recorded = sum(file.stat().st_size for file in folder.iterdir())
    began = time.monotonic()
    node.run("report", "--out", "report.html")
    seconds = time.monotonic() - began
    size = Path("report.html").stat().st_size
    print("| Eight games, ten minutes | |\n|---|--:|")
    print(f"| The recording | {recorded / 1e6:.1f} MB |\n| The report | {size / 1e6:.1f} MB |")
    print(f"| Writing it | {seconds:.2f} s |", flush=True)
    subprocess.run([lab.ROOT / ".ci/page", "time", "report.html"], check=True)


def stretch(folder: Path, length_ms: int) -> None:
    """Doubles the games of a recording, and repeats it. No two of its pictures are the same."""
    summary = json.loads((folder / "play.json").read_text())
    summary["editors"] += [{**editor, "id": editor["id"] + "b"} for editor in summary["editors"]]
    period = summary["ended"]
    summary["ended"] = length_ms
    (folder / "play.json").write_text(json.dumps(summary))
    for track in ("details", "film"):
        file = folder / f"{track}-0.jsonl"
        entries = [json.loads(line) for line in file.read_text().splitlines()]
        first = min(entry["t"] for entry in entries)
        with file.open("w") as out:
            for shift in range(0, length_ms, period - first):
                for entry in entries:
                    for twin in ("", "b") if entry["t"] + shift < length_ms else ():
                        out.write(json.dumps(copy(entry, shift, twin)) + "\n")


def copy(entry: Json, shift: int, twin: str) -> Json:
    what = entry["what"]
    if "picture" in what:
        jpeg = base64.b64decode(what["picture"]["sight"]["jpeg"]) + f"{shift}{twin}".encode()
        what = {"picture": {**what["picture"], "sight": {"jpeg": base64.b64encode(jpeg).decode()}}}
    return {**entry, "t": entry["t"] + shift, "editor": entry["editor"] + twin, "what": what}


def memory() -> None:
    """Eight editors log in one minute what 100 minutes of ten lines a second each would."""
    node = Node(1, "lan")
    node.start()
    client = node.client()
    editors = [lab.within(1, lambda: open_editor(node.home)) for _ in range(8)]
    client.call("lead", action="play")
    text = "Player 7 moved to (12.50, 0.00, -3.25); 14 of 64 bodies are awake, in physics step"
    batch = encode(method="log", params={"level": "info", "text": text}) * 100
    print("| Minutes' worth of lines | The node's memory | The recording |\n|--:|--:|--:|")
    for tenth in range(1, 601):
        for editor in editors:
            editor.socket.sendall(batch)
        time.sleep(0.1)
        if tenth % 150 == 0:
            size = sum(file.stat().st_size for file in node.home.glob("plays/*/*"))
            print(f"| {tenth // 6} | {node.usage().resident_mb:.1f} MB | {size / 1e6:.1f} MB |")
    node.stop(kill=False)
    shutil.rmtree(node.home)


def open_editor(home: Path) -> Connection:
    name = os.urandom(4).hex()
    editor = Connection(home, name=name, instance=name, state="editing")

    def obey() -> None:
        for line in editor.lines():
            request = json.loads(line)
            editor.socket.sendall(encode(id=request["id"], result={"ok": True}))
            if request["method"] == "play":
                editor.socket.sendall(encode(method="state", params={"state": "playing"}))

    threading.Thread(target=obey, daemon=True).start()
    return editor


if __name__ == "__main__":
    sys.exit(main())
