"""A playsync node on one host of the lab."""

import json
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from . import lab
from .api import Connection, Json

MODES = ("lan", "secure")
WAIT_THEN_RUN = 'echo; read -r _; exec "$@" >>"$0" 2>&1'


class Usage(NamedTuple):
    cpu_seconds: float
    resident_mb: float
    own_mb: float
    """What is resident without the pages of files, such as the program's, which all share."""
    threads: int
    descriptors: int


class Node:
    """A new home, and the node that runs in it between `start` and `stop`."""

    process: subprocess.Popen[bytes]

    def __init__(self, host: int, mode: str) -> None:
        self.host, self.mode = host, mode
        self.home = Path(tempfile.mkdtemp(prefix=f"host{host}-"))

    def admit(self, other: "Node") -> None:
        """Makes the two trust each other, as pairing does. The rest of the team follows."""
        ids = [json.loads(node.run("id", "--json"))["id"] for node in (self, other)]
        self.run("trust", "add", ids[1])
        other.run("trust", "add", ids[0])

    def invite(self, project: Path, guest: "Node") -> float:
        """Has `guest` join it for this project file, and returns when the two were paired."""
        with closing(self.client()) as host, closing(guest.client()) as other:
            host.call("project", file=str(project.absolute()))
            other.call("join", code=host.call_for_notification("invite")["code"])
            paired = time.monotonic()
            next(host.lines())
            return paired

    def start(self) -> None:
        self.prepare()
        self.launch()

    def prepare(self) -> None:
        """Enters the host and waits there. No contender is timed on the lab's own work."""
        secure = ["--secure", "--allow-control"]
        node = self._command("node", *(secure if self.mode == "secure" else []))
        command = lab.on(self.host, "sh", "-c", WAIT_THEN_RUN, str(self.home / "output"), *node)
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self.process.stdout
        with self.process.stdout as ready:
            ready.readline()

    def launch(self) -> None:
        assert self.process.stdin
        self.process.stdin.close()

    def stop(self, *, kill: bool) -> None:
        (self.process.kill if kill else self.process.terminate)()
        self.process.wait(60)

    def client(self) -> Connection:
        """Connects as a client, as soon as the node is up."""

        def attempt() -> Connection | None:
            if self.process.poll() is not None:
                output = (self.home / "output").read_text()[-2000:]
                ending = f"has ended with status {self.process.returncode}"
                raise RuntimeError(f"the node of host {self.host} {ending}:\n{output}")
            try:
                return Connection(self.home, client=True)
            except OSError:
                return None

        return lab.within(self.host, lambda: lab.wait(f"the node of host {self.host}", attempt))

    def status(self) -> Json:
        with closing(self.client()) as client:
            return client.call("status")

    def watch(self, report: Callable[[Json], None]) -> Connection:
        """Reports `peers`, the number not gone, now and with each change of a `link`."""
        client = self.client()
        links = {peer["id"]: peer["link"] for peer in client.call("subscribe")["peers"]}

        def say(**more: str) -> None:
            peers = sum(link != "gone" for link in links.values())
            report({"peers": peers, "at": time.time(), **more})

        def follow() -> None:
            for line in client.lines():
                event = json.loads(line)["params"]
                if event.get("event") == "peer" and links.get(event["id"]) != event["link"]:
                    links[event["id"]] = event["link"]
                    say(link=event["link"])

        say()
        threading.Thread(target=follow, daemon=True).start()
        return client

    def usage(self) -> Usage:
        process = Path(f"/proc/{self.process.pid}")
        # The process's CPU clock, as clock_getcpuclockid(3) names it: /proc counts only ticks.
        cpu_seconds = time.clock_gettime(~self.process.pid << 3 | 2)
        pages = (process / "statm").read_text().split()[1:3]
        resident, shared = (int(count) * os.sysconf("SC_PAGESIZE") / 1e6 for count in pages)
        threads, descriptors = (len(os.listdir(process / part)) for part in ("task", "fd"))
        return Usage(cpu_seconds, resident, resident - shared, threads, descriptors)

    def run(self, *arguments: str) -> bytes:
        return subprocess.check_output(lab.on(self.host, *self._command(*arguments)))

    def _command(self, *arguments: str) -> list[str]:
        return [os.environ["PLAYSYNC_BIN"], *arguments, "--home", str(self.home)]
