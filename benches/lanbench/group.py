"""One contender, running on every host of the lab."""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Self

from . import lab
from .api import Connection, Json
from .node import MODES, Node

LINK, BROADCAST, RELAY = "ableton", "broadcast", "relay"


class Group:
    """Programs from `hosts`, and one stream of what they say. This class is the bare broadcast."""

    def __init__(self, program: str) -> None:
        self.program = program
        self.members: dict[int, subprocess.Popen[bytes]] = {}
        self.latest: dict[int, Json] = {host: {} for host in lab.hosts()}
        """The last event that each host sent with each key."""
        self._events: queue.SimpleQueue[tuple[int, Json]] = queue.SimpleQueue()
        self._processes: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self._processes):
            process.kill()
            process.wait()
        lab.do("heal")

    def start(self, hosts: Iterable[int]) -> float:
        """Starts these hosts at once, and returns when the first of them began to run."""
        hosts = list(hosts)
        for host in hosts:
            self.latest[host] = {}
            self.members[host] = self.spawn(host, self.program)
        return min(self.wait_for("up", hosts))

    def stop(self, host: int, *, kill: bool) -> None:
        """Ends a host without warning, or lets it say goodbye."""
        member = self.members.pop(host)
        if kill:
            member.kill()
        member.communicate(timeout=60)

    def forget(self, host: int) -> None:
        """Makes a stopped host one that the others have never met."""

    def settle(self) -> None:
        """Readies a started group for transitions."""
        if self.program == LINK:
            self.wait_for("peers", lab.hosts(), lab.size() - 1)
        self.drain(2)

    def tell(self, host: int, word: str) -> None:
        words = self.members[host].stdin
        assert words
        words.write(f"{word}\n".encode())
        words.flush()

    def events(self, seconds: float) -> Iterator[tuple[int, Json]]:
        """What the hosts say in the next `seconds`."""
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            try:
                host, event = self._events.get(timeout=left)
            except queue.Empty:
                return
            self.latest[host] |= dict.fromkeys(event, event)
            yield host, event

    def drain(self, seconds: float) -> None:
        for _ in self.events(seconds):
            pass

    def wait_for(self, key: str, hosts: Iterable[int], value: object = True) -> list[float]:
        """Waits until `key` was last `value` on all `hosts`, and returns when each said so."""
        hosts = list(hosts)

        def late() -> list[int]:
            return [host for host in hosts if self.latest[host].get(key, {}).get(key) != value]

        if late() and all(late() for _ in self.events(120)):
            raise TimeoutError(f"hosts {late()} never said {key}: {value}")
        return [self.latest[host][key]["at"] for host in hosts]

    def spawn(self, host: int, program: str, *arguments: str) -> subprocess.Popen[bytes]:
        command = lab.on(host, sys.executable, "-m", f"lanbench.hosts.{program}", *arguments)
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._processes.append(process)
        output, process.stdout, report = process.stdout, None, self._reporter(host)

        def pump() -> None:
            for line in output or ():
                report(json.loads(line))

        threading.Thread(target=pump, daemon=True).start()
        return process

    def _reporter(self, host: int) -> Callable[[Json], None]:
        return lambda event: self._events.put((host, event))


class Playsync(Group):
    """A node on every host and, once settled, an editor."""

    def __init__(self, mode: str, program: str = "editor") -> None:
        super().__init__(program)
        self.mode = mode
        self.nodes: dict[int, Node] = {}
        self._watchers: list[Connection] = []
        for host in lab.hosts():
            self.forget(host)

    def start(self, hosts: Iterable[int]) -> float:
        nodes = [self.nodes[host] for host in hosts]
        for node in nodes:
            self.latest[node.host] = {}
            node.prepare()
            self._processes.append(node.process)
        began = time.time()
        for node in nodes:
            node.launch()
        self._watchers += [node.watch(self._reporter(node.host)) for node in nodes]
        return began

    def stop(self, host: int, *, kill: bool) -> None:
        self.nodes[host].stop(kill=kill)

    def forget(self, host: int) -> None:
        self.nodes[host] = Node(host, self.mode)
        if self.mode == "secure" and host != 1:
            self.nodes[1].admit(self.nodes[host])

    def settle(self) -> None:
        self.wait_for("peers", lab.hosts(), lab.size() - 1)
        # The other contenders have no observers to serve either.
        self.stop_watching()
        for host, node in self.nodes.items():
            self.members[host] = self.spawn(host, self.program, str(node.home))
        self.wait_for("up", lab.hosts())
        super().settle()

    def stop_watching(self) -> None:
        while self._watchers:
            self._watchers.pop().close()


class Relay(Group):
    """The same editor as playsync's on every host, with `relay.rs` in place of a node."""

    def __init__(self) -> None:
        super().__init__("editor")

    def start(self, hosts: Iterable[int]) -> float:
        hosts = list(hosts)
        for host in hosts:
            home = tempfile.mkdtemp(prefix=f"relay{host}-")
            relay = lab.on(host, os.environ["LANBENCH_RELAY"], home)
            self._processes.append(subprocess.Popen(relay))
            self.members[host] = self.spawn(host, self.program, home)
        return min(self.wait_for("up", hosts))


def group(contender: str) -> Group:
    """The group of a mode of playsync, or of `LINK`, `BROADCAST` or `RELAY`, not yet started."""
    if contender == RELAY:
        return Relay()
    return Playsync(contender) if contender in MODES else Group(contender)
