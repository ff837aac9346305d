"""The rows for what looks inside a playtest: relays, checks and the comparison of files."""

import json
import os
import subprocess
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from . import lab, measure
from .api import Connection
from .group import Playsync
from .measure import Samples
from .run import Run, at

PLAYERS, SERVER_PORT, DELAY_MS, PACKETS_A_SECOND = 8, 7777, 40, 1000
FILES = 50_000
PROJECT = """
[[editor]]
name = "server"
command = ["{ping}", "echo", {port}]
role = "server"
port = {port}

[[editor]]
name = "player"
command = ["sh", "-c", "echo $PLAYSYNC_SERVER_PORT >$PLAYSYNC_HOME/$PLAYSYNC_INDEX; exec sleep 999"]
count = {players}
during_play = true
network = {{}}
"""


def relay(run: Run) -> None:
    ping, seconds = os.environ["LANBENCH_PING"], run.rounds(20)
    project = PROJECT.format(ping=ping, port=SERVER_PORT, players=PLAYERS)
    Path("playsync.toml").write_text(project)

    def trips(ports: list[int], less: float = 0) -> Samples:
        output = subprocess.check_output(lab.on(1, ping, str(seconds), *map(str, ports)))
        times = [abs(float(line) - less) for line in output.split()]
        return Samples(times, len(ports) * seconds * PACKETS_A_SECOND - len(times))

    direct, clear, crowded, delayed = {}, {}, {}, {}
    for mode in run.modes:
        with Playsync(mode) as running:
            running.start([1])
            node = running.nodes[1]
            node.run("up", "--json")
            node.run("play", "--wait")
            ports = [_read_port(node.home / str(index + 1)) for index in range(PLAYERS)]
            direct[mode], clear[mode] = trips([SERVER_PORT]), trips(ports[:1])
            crowded[mode] = trips([SERVER_PORT] * PLAYERS)
            node.run("network", "player", "--delay", f"{DELAY_MS}ms")
            delayed[mode] = trips(ports, less=2 * DELAY_MS)
            node.run("down", "--json")
    bare, title = at(50, direct), f"{PLAYERS} players"
    added = {mode: median - bare[mode] for mode, median in at(50, clear).items()}
    run.show("A direct round trip, median", " ms", bare)
    run.show("What a clear relay adds to it", " ms", added, "at most 0.3 ms", lambda _: 0.3)
    run.show(f"{title}: a direct round trip, p95", " ms", at(95, crowded))
    error = f"{title}: a round trip's distance from the {2 * DELAY_MS} ms asked, p95"
    run.show(error, " ms", at(95, delayed), "within 2 ms", lambda _: 2)
    lost = {mode: clear[mode].missed + delayed[mode].missed for mode in run.modes}
    sent = (PLAYERS + 1) * seconds * PACKETS_A_SECOND
    run.show(f"Relayed datagrams that were lost, of {sent:,}", "", lost, "none", lambda _: 0)


def checks(run: Run) -> None:
    quiet, busy, cpu, dropped = {}, {}, {}, {}
    for mode in run.modes:
        with Playsync(mode) as running:
            measure.run_everywhere(running)
            _accept_all(running)
            for host, node in running.nodes.items():
                running.spawn(host, "checker", str(node.home))
            running.wait_for("attached", lab.hosts())
            running.drain(1)
            quiet[mode] = measure.reach(running, run.rounds(100))
            running.nodes[1].run("play", "--session", "checked", "--wait")
            cpu[mode], _ = measure.idle(running, 15 * run.scale)
            busy[mode] = measure.reach(running, run.rounds(100))
            sessions = running.nodes[1].status()["sessions"]
            [session] = (session for session in sessions if session["name"] == "checked")
            if "desync" in session or not session["checks"]["compared"]:
                raise RuntimeError(f"equal checks were not found equal: {session}")
            dropped[mode] = session["checks"]["dropped"]
    title = "8 games check 16 keys at 60 Hz"
    run.show(f"{title}: a node's share of a core", "%", cpu, "under 5%", lambda _: 5)
    run.show("Checks that were never compared", "", dropped, "none", lambda _: 0)
    calm = at(50, quiet)
    run.show("Reach before they check, median", " ms", calm)
    run.show("Reach meanwhile, median", " ms", at(50, busy), "at most twice", lambda m: 2 * calm[m])
    run.show("Reach before they check, p95", " ms", at(95, quiet))
    run.show("Reach meanwhile, p95", " ms", at(95, busy))
    run.show_misses(title, busy)


def files(run: Run) -> None:
    projects = {host: _write_project(host) for host in lab.hosts()}
    first, later, git, both = {}, {}, {}, {}
    for mode in run.modes:
        with Playsync(mode) as running:
            measure.link_up(running, lab.hosts())
            _accept_all(running)
            for host, node in running.nodes.items():
                hello = {"engine": "godot", "project": str(projects[host])}
                running.spawn(host, "editor", str(node.home), json.dumps(hello))
            running.wait_for("up", lab.hosts())
            running.drain(2)
            with closing(running.nodes[1].client()) as leader:
                first[mode] = _compare(leader)
                later[mode] = Samples([_compare(leader) for _ in range(run.rounds(9))])
        git[mode] = Samples([_git_status([projects[1]]) for _ in range(run.rounds(9))])
        both[mode] = Samples([_git_status(projects.values()) for _ in range(run.rounds(9))])
    title = f"Two projects of {FILES:,} files are compared"
    run.show(f"{title}, the first time", " ms", first)
    target, one = "no slower than `git status`", at(50, git)
    run.show(f"{title}, unchanged, median", " ms", at(50, later), target, lambda mode: one[mode])
    run.show("`git status` in one of them, median", " ms", one)
    run.show("`git status` in both at once, median", " ms", at(50, both))


def _accept_all(running: Playsync) -> None:
    """Checks and listings of files go only to machines that are accepted."""
    for node in running.nodes.values():
        for peer in node.status()["peers"]:
            node.run("follow", peer["id"])


def _read_port(file: Path) -> int:
    return int(lab.wait(file.name, lambda: (file.read_text() or None) if file.exists() else None))


def _write_project(host: int) -> Path:
    """Files of 2 kB in 500 folders, all the same on every host but one."""
    project = Path(f"project{host}").resolve()
    for number in range(FILES):
        file = project / f"level{number % 20}" / f"room{number % 500}" / f"{number}.gd"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"const NUMBER = {number or -host}\n" * 100)
    _git(project, "init")
    _git(project, "add", ".")
    _git(project, "-c", "user.name=bench", "-c", "user.email=", "-c", "gc.auto=0", "commit", "-m.")
    return project


def _git(project: Path, *arguments: str) -> None:
    subprocess.run(["git", *arguments], cwd=project, check=True, capture_output=True)


def _git_status(projects: Iterable[Path]) -> float:
    began = time.monotonic()
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda project: _git(project, "status"), projects))
    return (time.monotonic() - began) * 1e3


def _compare(leader: Connection) -> float:
    """From a play until its leader names the file that differs."""
    began = time.monotonic()
    leader.call("lead", action="play")
    lab.wait("the comparison", lambda: leader.call("status")["editors"][0].get("differs"))
    seconds = time.monotonic() - began
    leader.call("lead", action="stop")
    time.sleep(0.3)
    return seconds * 1e3
