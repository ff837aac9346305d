#!/usr/bin/env python3
"""Measures a host and three clients under playsync beside Godot's own Run Instances.

Prints a Markdown table; docs/reference/performance.md explains it. It needs Xvfb, openbox and
xdotool. GODOT names the editor, and PLAYSYNC_BIN a binary to measure in place of a `dist` build.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from lanbench import lab

GAMES = 4
SETTLE_SECONDS = 2
GODOT = os.environ.get("GODOT", str(lab.ROOT / "target/tools/godot/bin/godot"))

PROBE = """extends Node
func _ready() -> void:
	await RenderingServer.frame_post_draw
	_note("drawn")
	while multiplayer.get_peers().size() < %d:
		await multiplayer.peer_connected
	_note("met")
func _note(what: String) -> void:
	FileAccess.open("res://.notes/%%s-%%d" %% [what, OS.get_process_id()], FileAccess.WRITE)
"""
# Without playsync, the game's code gets its answers from the feature tags of Run Instances.
STAND_IN = """extends Node
var role: String = "server" if OS.has_feature("host") else "client"
var editor_name: String = role
var players: int = %d
var server_address: String = "127.0.0.1"
var server_port: int = %d
func succeed(_text: String = "") -> void: pass
func fail(_text: String) -> void: pass
"""
RUN_INSTANCES = """[debug_options]
multiple_instances_enabled=true
run_instance_count=%d
run_instances_config=Array[Dictionary]([{"features": "host"}])
"""
SETTINGS = """
[audio]
driver/driver="Dummy"
[rendering]
renderer/rendering_method="gl_compatibility"
[autoload]
Probe="*res://probe.gd"
[editor_plugins]
enabled=PackedStringArray("res://addons/user/plugin.cfg")
"""


class Side(NamedTuple):
    host: int
    folder: Path
    window: str


class Play(NamedTuple):
    drawn_seconds: float
    met_seconds: float
    memory_mb: float


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    example = lab.ROOT / "editors/godot/example"
    parser.add_argument("project", nargs="?", type=Path, default=example, help="left unchanged")
    parser.add_argument("--plays", type=int, default=5, choices=range(1, 21), metavar="N")
    parser.add_argument("--port", type=int, default=7777, help="the one that the game serves on")
    options = parser.parse_args()
    project = options.project.resolve()
    if "LANLAB_HOSTS" not in os.environ:
        flags = [f"--plays={options.plays}", f"--port={options.port}"]
        return lab.run_inside(2, lab.release_binary(), [__file__, str(project), *flags])

    start_desktop()
    sides = [
        open_editor(1, with_playsync(project)),
        open_editor(2, with_run_instances(project, options.port)),
    ]
    # The first round fills the shader cache, and is not counted.
    rounds = [[play(side) for side in sides] for _ in range(options.plays + 1)][1:]
    ours, theirs = zip(*rounds, strict=True)
    print("| Median (range) | playsync | Run Instances | Ratio |\n|---|--:|--:|--:|")
    rows = ["Last game's first frame, s", "All connected, s", "Memory, MB"]
    for column, row in enumerate(rows):
        samples = [[play[column] for play in plays] for plays in (ours, theirs)]
        medians = [statistics.median(each) for each in samples]
        cells = [f"{statistics.median(it):.4g} ({min(it):.4g} to {max(it):.4g})" for it in samples]
        print(f"| {row} | {' | '.join(cells)} | {medians[0] / medians[1]:.2f} |")
    return 0


def start_desktop() -> None:
    """A display of the lab's own, whose socket no other X server's can collide with."""
    Path("/tmp/.X11-unix").mkdir(exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "none", "/tmp/.X11-unix"], check=True)
    xvfb = ["Xvfb", "-displayfd", "1", "-screen", "0", "1920x1080x24", "-nolisten", "tcp"]
    server = subprocess.Popen(xvfb, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    assert server.stdout
    for inherited in ("WAYLAND_DISPLAY", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
        os.environ.pop(inherited, None)
    os.environ["DISPLAY"] = f":{server.stdout.readline().strip()}"
    subprocess.Popen(["openbox"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def copy(project: Path, name: str) -> Path:
    folder = Path(name).absolute()
    unwanted = shutil.ignore_patterns(".git", ".godot", "playsync.toml")
    shutil.copytree(project, folder, ignore=unwanted)
    shutil.copytree(lab.ROOT / "tests/godot/game/addons/user", folder / "addons/user")
    (folder / "probe.gd").write_text(PROBE % (GAMES - 1))
    with open(folder / "project.godot", "a") as settings:
        settings.write(SETTINGS)
    return folder


def with_run_instances(project: Path, port: int) -> Path:
    folder = copy(project, "run-instances")
    (folder / "stand_in.gd").write_text(STAND_IN % (GAMES, port))
    with open(folder / "project.godot", "a") as settings:
        settings.write('[autoload]\nPlaysync="*res://stand_in.gd"\n')
    (folder / ".godot/editor").mkdir(parents=True)
    (folder / ".godot/editor/project_metadata.cfg").write_text(RUN_INSTANCES % GAMES)
    return folder


def with_playsync(project: Path) -> Path:
    folder = copy(project, "playsync")
    init = lab.on(1, os.environ["PLAYSYNC_BIN"], "init", "--players", str(GAMES - 1))
    subprocess.run(init, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return folder


def open_editor(host: int, folder: Path) -> Side:
    godot = lab.on(host, GODOT, "--path", str(folder))
    subprocess.run([*godot, "--headless", "--import"], check=True, capture_output=True)
    quiet = subprocess.DEVNULL
    subprocess.Popen([*godot, "--editor"], stdout=quiet, stderr=quiet)
    if (folder / "playsync.toml").exists():
        lab.wait("the addon", lambda: "connected" in order(folder, "status") or None)
    else:
        lab.wait("the editor", lambda: order(folder, "is_ready") == "true" or None)
    return Side(host, folder, xdotool("getactivewindow"))


def xdotool(*words: str) -> str:
    done = subprocess.run(["xdotool", *words], check=True, capture_output=True, text=True)
    return done.stdout.strip()


def play(side: Side) -> Play:
    """The other side's editor idles meanwhile, minimised."""
    folder = side.folder
    xdotool("windowactivate", "--sync", side.window)
    notes = folder / ".notes"
    shutil.rmtree(notes, ignore_errors=True)
    notes.mkdir()
    time.sleep(SETTLE_SECONDS)
    pressed = place_order(folder, "press:Run Project")
    take_answer(folder)
    for _ in range(600):
        if len(list(notes.iterdir())) == 2 * GAMES:
            break
        time.sleep(0.1)
    else:
        sys.exit(f"the games of {folder.name} did not all meet within a minute")
    drawn, met = (max(it.stat().st_mtime for it in notes.glob(f"{n}-*")) for n in ("drawn", "met"))
    time.sleep(SETTLE_SECONDS)
    memory = memory_mb(side.host)
    order(folder, "press:Stop Running Project")
    games = [Path("/proc", note.name.partition("-")[2]) for note in notes.iterdir()]
    lab.wait("the games to end", lambda: not any(map(Path.exists, games)) or None)
    xdotool("windowminimize", side.window)
    return Play(drawn - pressed, met - pressed, memory)


def order(folder: Path, text: str) -> str:
    """Has the editor's `user.gd` do something, and returns its answer."""
    place_order(folder, text)
    return take_answer(folder)


def place_order(folder: Path, text: str) -> float:
    """Returns the time at which the editor took the order."""
    (folder / ".next").write_text(text)
    (folder / ".next").rename(folder / "order")
    return lab.wait(text, lambda: None if (folder / "order").exists() else time.time())


def take_answer(folder: Path) -> str:
    file = folder / "answer"
    answer = lab.wait("an answer", lambda: file.read_text() if file.exists() else None)
    file.unlink()
    return answer


def memory_mb(host: int) -> float:
    """The proportional set size of the host's Godot and playsync processes: shared pages once."""
    programs = {Path(GODOT).resolve(), Path(os.environ["PLAYSYNC_BIN"]).resolve()}
    processes = [it for it in Path("/proc").glob("[0-9]*") if (it / "exe").exists()]
    ours = [it for it in processes if (it / "exe").resolve() in programs]
    ours = [it for it in ours if (it / "ns/net").samefile(f"/run/netns/h{host}")]
    lines = [line for it in ours for line in (it / "smaps_rollup").read_text().splitlines()]
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) * 1024 / 1e6


if __name__ == "__main__":
    sys.exit(main())
