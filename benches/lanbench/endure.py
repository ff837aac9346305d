"""The soak itself, which runs inside the lab as `MODE MINUTES SEED`."""

import random
import statistics
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise

from . import lab, measure
from .api import Json
from .faults import FAULTS, MORTAL
from .group import Playsync
from .joined import ENTRY, GUEST, INVITER, Joined
from .node import Usage
from .playtest import Playtests, add_player

AGREE_SECONDS = 5
GIVE_UP_SECONDS = 30
# How much a node may gain between the second quarter of the run and the last; the first is spent
# filling buffers.
GROWTH = {"resident_mb": 1.0, "own_mb": 1.0, "threads": 0, "descriptors": 0}


class Soak:
    def __init__(self, group: Playsync, dice: random.Random) -> None:
        self.group, self.dice = group, dice
        self.state = "editing"
        self.playtests = Playtests(group, dice, self.ask)
        self.joined = Joined(group, dice)
        self.faults = 0
        self.plays = 0
        self.transitions = 0
        self.wrong = 0
        self.agreements: dict[str, list[float]] = defaultdict(list)
        self.usage: dict[int, list[Usage]] = {h: [] for h in lab.hosts() if h not in MORTAL}

    def episode(self) -> None:
        """One fault, with saves and commands from one host or two, and then agreement."""
        fault = self.dice.choice(FAULTS)
        self.joined.save()
        self.faults += 1
        last_commands: dict[int, str] = {}
        with fault(self.group, self.dice) as leaders:
            leaders = self.dice.sample(leaders, self.dice.randint(1, 2))
            if self.group.mode == "lan":
                # A joined machine keeps a play of its own or its inviter's, whatever strangers say.
                leaders = [host for host in leaders if host not in (GUEST, INVITER)]
            for _ in range(self.dice.randint(1, 40) if leaders else 0):
                leader = self.dice.choice(leaders)
                answer = self.ask(leader, self.dice.choice(["play", "pause", "resume", "stop"]))
                if "sent" in answer:
                    last_commands[leader] = answer["state"]
                    self.transitions += 1
                if self.dice.random() < 0.1:
                    self.joined.save()
                self.group.drain(self.dice.uniform(0.02, 0.3))
        # Of two leaders either may win, but only with its last command.
        allowed = set(last_commands.values()) or {self.state}
        self.await_calm(fault.__name__, lambda: self.disagreement(allowed))
        # While a play is on, its files stay as they are.
        if self.state == "editing":
            self.await_calm(f"{fault.__name__} in a transfer", self.joined.trouble)
        for host, samples in self.usage.items():
            samples.append(self.group.nodes[host].usage())

    def playtest(self) -> None:
        """One play, in which games fail and are driven, and a player restarts, during a fault."""
        self.lead("stop", "editing")
        self.await_calm("a stop, for the files", self.joined.trouble)
        self.lead("play", "playing")
        self.playtests.begin()
        fault = self.dice.choice(FAULTS)
        self.faults += 1
        deeds = [self.playtests.fail] * self.dice.randint(1, 30)
        deeds += [self.playtests.restart_player, self.playtests.kill_press]
        self.dice.shuffle(deeds)
        with fault(self.group, self.dice):
            for deed in deeds:
                deed()
                self.group.drain(self.dice.uniform(0.02, 0.3))
        self.await_calm(f"{fault.__name__} in a play", self.playtests.trouble)
        self.lead("stop", "editing")
        self.plays += 1
        if trouble := self.playtests.end():
            print(f"wrong after {fault.__name__}: {trouble}", flush=True)
            self.wrong += 1

    def lead(self, word: str, state: str) -> None:
        self.transitions += "sent" in self.ask(1, word)
        self.await_calm("no fault", lambda: self.disagreement({state}))

    def await_calm(self, fault: str, find_trouble: Callable[[], str | None]) -> None:
        start, last_trouble = time.monotonic(), "the nodes were slow to answer"
        while trouble := find_trouble():
            if time.monotonic() - start > GIVE_UP_SECONDS:
                print(f"wrong after {fault}: {trouble}", flush=True)
                self.wrong += 1
                return
            last_trouble = trouble
            self.group.drain(0.1)
        self.agreements[fault].append(seconds := time.monotonic() - start)
        if seconds > AGREE_SECONDS:
            print(f"slow after {fault}: {seconds:.1f} s; {last_trouble}", flush=True)

    def disagreement(self, allowed: set[str]) -> str | None:
        """What stands between now and every node and editor in one of the `allowed` states."""
        self.state = self.ask(1, "state")["state"]
        if self.state not in allowed:
            return f"the editor of host 1 is {self.state}, not {' or '.join(allowed)}"
        for host, node in self.group.nodes.items():
            status = node.status()
            # The player's row is `stopped` between plays.
            editors = [row for row in status["editors"] if not row["name"].startswith(ENTRY)]
            rows = [row["state"].replace("stopped", "editing") for row in editors]
            seen = {
                "editor": [self.ask(host, "state")["state"]],
                "session": [status["session"]["state"]],
                "rows": rows,
                "links": [peer["link"] for peer in status["peers"]],
            }
            wanted = {
                "editor": [self.state],
                "session": [self.state],
                "rows": [self.state] * (lab.size() + 1),
                "links": ["connected"] * (lab.size() - 1),
            }
            for part, values in seen.items():
                if values != wanted[part]:
                    odd = [row for row in editors if row["state"] != self.state]
                    return f"host 1 is {self.state}, and host {host} has {part} {values}: {odd}"
        return None

    def ask(self, host: int, word: str) -> Json:
        self.group.tell(host, word)
        answers = (e for source, e in self.group.events(60) if source == host and "state" in e)
        return next(answers)

    def summarise(self) -> bool:
        """Prints the figures, and returns whether they pass."""
        done = f"{self.faults} faults, {self.plays} of them in playtests, {self.joined.saves} saves"
        print(f"{done}, {self.transitions} transitions, {self.wrong} wrong final states")
        passed = not self.wrong
        print("\n| Fault | Times | Agreed after, median | Slowest |\n|---|--:|--:|--:|")
        for fault, times in sorted(self.agreements.items()):
            median, slowest = statistics.median(times), max(times)
            print(f"| {fault} | {len(times)} | {median:.2f} s | {slowest:.2f} s |")
            passed &= slowest <= AGREE_SECONDS

        print("\n| Resource | Host that grew most | Floor of each quarter |\n|---|--:|---|")
        for resource, allowance in GROWTH.items():
            nodes = {h: _floors([getattr(u, resource) for u in s]) for h, s in self.usage.items()}
            host, floors = max(nodes.items(), key=lambda node: node[1][3] - node[1][1])
            print(f"| {resource} | {host} | {', '.join(f'{floor:.3g}' for floor in floors)} |")
            passed &= floors[3] - floors[1] <= allowance
        return passed


def _floors(values: list[float]) -> list[float]:
    """The lowest value of each quarter. A leak raises it, and a passing peak does not."""
    starts = [len(values) * quarter // 4 for quarter in range(5)]
    return [min(values[start : max(end, start + 1)]) for start, end in pairwise(starts)]


def main(mode: str, minutes: str, seed: str) -> int:
    print(f"{lab.size()} hosts in {mode} mode for {minutes} minutes, seed {seed}", flush=True)
    with Playsync(mode, "game") as group:
        measure.run_everywhere(group)
        # A first play makes every editor a member of the session.
        measure.reach(group, 2)
        add_player(group)
        soak = Soak(group, random.Random(int(seed)))
        end = time.monotonic() + float(minutes) * 60
        while not soak.faults or time.monotonic() < end:
            soak.playtest()
            soak.episode()
            soak.episode()
    passed = soak.summarise()
    print("\npassed" if passed else "\nFAILED")
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
