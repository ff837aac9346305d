#!/usr/bin/env python3
"""Measures what a joined machine is sent, beside rsync between the same hosts.

Prints a Markdown table; docs/reference/performance.md explains it. It needs rsync, 14 GB in
TMPDIR, and for `frame` what benches/playtest.py does. PLAYSYNC_BIN names a binary to measure in
place of a `dist` build.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import playtest
from lanbench import lab, measure
from lanbench.group import Playsync
from lanbench.node import Node

HOSTS, FILES, LARGE_BYTES = 5, 20_000, 200_000_000
PROJECT = '[[editor]]\nname = "guest"\ncommand = ["game/run"]\nplayer = true\n'
RSYNCD = """use chroot = no
reverse lookup = no
uid = 0
gid = 0
[game]
path = {}
read only = no
"""
FIRST_FRAME = """extends Node
func _ready() -> void:
	await RenderingServer.frame_post_draw
	FileAccess.open("%s/" + Playsync.editor_name, FileAccess.WRITE)
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of: {', '.join(ROWS)}")
    rows = parser.parse_args().rows or list(ROWS)
    if unknown := [row for row in rows if row not in ROWS]:
        parser.error(f"no row is named {unknown[0]}")
    if "LANLAB_HOSTS" in os.environ:
        ROWS[rows[0]]()
        return 0
    binary = lab.release_binary()
    print("| Measure | playsync | Beside | Ratio |\n|---|--:|--:|--:|", flush=True)
    return max(lab.run_inside(HOSTS, binary, [__file__, row]) for row in rows)


def show(title: str, unit: str, ours: float, theirs: float | None = None) -> None:
    beside = f"{theirs:,.3g} {unit} | {ours / theirs:.2f}" if theirs else " | "
    print(f"| {title} | {ours:,.3g} {unit} | {beside} |", flush=True)


def write_game(files: int) -> Path:
    """Half are scripts of 4 kB, and half assets of 96 kB on average that do not compress."""
    game, chance = Path("game").absolute(), random.Random(1)
    for number in range(files):
        file = game / f"level{number % 20}" / f"room{number % 500}" / str(number)
        file.parent.mkdir(parents=True, exist_ok=True)
        if number >= FILES:
            # The rest are links, which are sent like any file and save room here.
            first = game / f"level{number % 20}" / f"room{number % 500}" / str(number % FILES)
            suffix = ".ctex" if number % 2 else ".gd"
            file.with_suffix(suffix).hardlink_to(first.with_suffix(suffix))
        elif number % 2:
            file.with_suffix(".ctex").write_bytes(os.urandom(chance.randrange(192_000)))
        else:
            lines = (f"var speed_{line} = {chance.random():.6f}\n" for line in range(160))
            file.with_suffix(".gd").write_text("".join(lines))
    (game / "run").touch()
    Path("playsync.toml").write_text(PROJECT)
    return game


def join(inviter: Node, guest: Node) -> float:
    return inviter.invite(Path("playsync.toml"), guest)


def wait_ready(guest: Node) -> None:
    with closing(guest.client()) as client:
        client.socket.settimeout(None)
        joined = client.call("subscribe", status=True)["joined"]
        lines = client.lines()
        while joined["state"] != "ready":
            if joined["state"] == "failed":
                raise RuntimeError(joined["problem"])
            joined = json.loads(next(lines))["params"].get("joined", joined)


def timed(work: Callable[[], object]) -> float:
    began = time.monotonic()
    work()
    return time.monotonic() - began


def bytes_on_the_lan() -> int:
    rows = (row.split() for row in Path("/proc/net/dev").read_text().splitlines())
    return sum(int(row[1]) for row in rows if row[0].startswith("port"))


def peak_mb(node: Node) -> float:
    lines = Path(f"/proc/{node.process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) * 1024 / 1e6


def copies() -> None:
    game, mirror = write_game(FILES), Path("mirror").absolute()
    Path("rsyncd.conf").write_text(RSYNCD.format(mirror))
    daemon = ["rsync", "--daemon", "--no-detach", "--config=rsyncd.conf"]
    subprocess.Popen(lab.on(2, *daemon), stdin=subprocess.DEVNULL)
    command = lab.on(1, "rsync", "-a", "--delete", f"{game}/", "rsync://10.52.0.2/game")

    def rsync() -> float:
        return timed(lambda: subprocess.run(command, check=True))

    def empty(folder: Path) -> None:
        """Each copy comes right after the last one's deletion, and so finds the caches alike."""
        shutil.rmtree(folder)
        mirror.mkdir(exist_ok=True)
        os.sync()

    mirror.mkdir()
    lab.wait("rsync", lambda: subprocess.run(command, capture_output=True).returncode == 0 or None)
    ours, theirs, busy = [], [], []
    for turn in range(3):
        with Playsync("lan") as running:
            measure.link_up(running, lab.hosts())
            inviter, guest = running.nodes[1], running.nodes[2]
            empty(mirror)
            began = join(inviter, guest)
            wait_ready(guest)
            ours.append(time.monotonic() - began)
            busy.append(inviter.usage().cpu_seconds + guest.usage().cpu_seconds)
            empty(guest.home / "joined/game")
            theirs.append(rsync())
            if turn == 2:
                first = "First copy of 1 GB in 20,000 files, median of three"
                show(first, "s", statistics.median(ours), statistics.median(theirs))
                show("Processor time of both nodes in it", "s", statistics.median(busy))
                guest.run("join", "--leave")
                join(inviter, guest)
                wait_ready(guest)
                edits(game, guest.home / "joined/game", rsync)


def edits(game: Path, received: Path, rsync: Callable[[], float]) -> None:
    def save(name: str, contents: bytes) -> float:
        began, copy = time.monotonic(), received / name
        (game / ".next").write_bytes(contents)
        (game / ".next").rename(game / name)
        lab.wait(name, lambda: (copy.exists() and copy.stat().st_size == len(contents)) or None)
        return time.monotonic() - began

    script, ours, theirs = "level0/room0/0.gd", [], []
    for _ in range(11):
        time.sleep(1)
        ours.append(save(script, (game / script).read_bytes() + b"# edited\n") * 1e3)
        time.sleep(1)
        theirs.append(rsync() * 1e3)
    title = "One line changed, until it is there, median of 11"
    show(title, "ms", statistics.median(ours), statistics.median(theirs))

    large = os.urandom(LARGE_BYTES)
    save("large.pck", large)
    rsync()
    before = bytes_on_the_lan()
    save("large.pck", large[: LARGE_BYTES // 2] + b"!" + large[LARGE_BYTES // 2 :])
    between = bytes_on_the_lan()
    rsync()
    sent = (between - before) / 1e6, (bytes_on_the_lan() - between) / 1e6
    show("One byte inserted in a 200 MB file, both ways", "MB", *sent)


def four() -> None:
    write_game(FILES)
    with Playsync("lan") as running:
        measure.link_up(running, lab.hosts())
        inviter, *guests = running.nodes.values()
        for guest in guests:
            join(inviter, guest)
        for guest in guests:
            wait_ready(guest)
        show("The inviter's peak memory, sending that to four machines", "MB", peak_mb(inviter))


def large() -> None:
    write_game(10 * FILES)
    os.sync()
    with Playsync("lan") as running:
        inviter, guest = running.nodes[1], running.nodes[2]
        # The plays that are timed are another session's, and start none of its players.
        (inviter.home / "config.toml").write_text('session = "game"')
        measure.link_up(running, lab.hosts())
        running.stop_watching()
        for host, node in running.nodes.items():
            hello = json.dumps({"session": "timed"})
            running.members[host] = running.spawn(host, "editor", str(node.home), hello)
        running.wait_for("up", lab.hosts())
        running.drain(2)
        quiet = measure.reach(running, 100)
        join(inviter, guest)
        lab.wait("the transfer", lambda: guest.status()["joined"]["percent"] or None, 600)
        busy = measure.reach(running, 100)
        if guest.status()["joined"]["state"] != "sending" or busy.missed:
            raise RuntimeError("the transfer ended too soon, or a transition missed a host")
        wait_ready(guest)
        title = "Reach among five hosts during a transfer, beside none"
        for percent in (50, 95):
            show(f"{title}, p{percent}", "ms", busy.percentile(percent), quiet.percentile(percent))
        show("Its peak memory, sending 10 GB in 200,000 files to one", "MB", peak_mb(inviter))
        show("That machine's", "MB", peak_mb(guest))


def frame() -> None:
    playtest.start_desktop()
    os.environ["GODOT"] = playtest.GODOT
    notes = Path("notes").absolute()
    folder = playtest.copy(lab.ROOT / "editors/godot/example", "game")
    (folder / "probe.gd").write_text(FIRST_FRAME % notes)
    with Playsync("lan") as running:
        measure.link_up(running, lab.hosts())
        inviter, guest = running.nodes[1], running.nodes[2]
        os.chdir(folder)
        os.environ["PLAYSYNC_HOME"] = str(inviter.home)
        inviter.run("init", "--players", "1")
        playtest.open_editor(1, folder)
        join(inviter, guest)
        wait_ready(guest)
        local, remote = [], []
        for _ in range(8):
            shutil.rmtree(notes, ignore_errors=True)
            notes.mkdir()
            time.sleep(playtest.SETTLE_SECONDS)
            with open(folder / "ball.gd", "a") as script:
                script.write("# edited\n")
            pressed = playtest.place_order(folder, "press:Run Project")
            playtest.take_answer(folder)
            lab.wait("three first frames", lambda: len(os.listdir(notes)) == 3 or None)
            local.append((notes / "guest").stat().st_mtime - pressed)
            remote.append((notes / "guest-2").stat().st_mtime - pressed)
            inviter.run("stop", "--wait")
        # The first play fills the shader caches.
        title = "A remote player's first frame after an edit, beside a local one's, median of 7"
        show(title, "s", statistics.median(remote[1:]), statistics.median(local[1:]))


ROWS = {"copies": copies, "four": four, "large": large, "frame": frame}

if __name__ == "__main__":
    sys.exit(main())
