"""The measurements. Each treats every contender alike; times are in milliseconds."""

import math
import time
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, field

from . import lab
from .group import BROADCAST, Group, Playsync
from .node import Usage

# Link sends at most one message in 50 ms, and would be slowed by a shorter rest.
REST_SECONDS = 0.11


@dataclass
class Samples:
    times: list[float] = field(default_factory=list)
    missed: int = 0
    """Rounds in which some host never heard. They have no time."""

    def percentile(self, percent: int) -> float:
        ranked = sorted(self.times)
        return ranked[math.ceil(len(ranked) * percent / 100) - 1] if ranked else math.inf


def run_everywhere(group: Group) -> None:
    group.start(lab.hosts())
    group.settle()


def reach(group: Group, rounds: int) -> Samples:
    """From a press on host 1 until the last other host has heard of it."""
    samples = Samples()
    # A lost broadcast is never repeated, so there is nothing to wait for.
    patience = 0.1 if group.program == BROADCAST else 2
    for action in ["play", "stop"] * math.ceil(rounds / 2):
        group.tell(1, action)
        heard = _hear(group, action, lab.hosts()[1:], patience)
        [sent] = group.wait_for("sent", [1], action)
        if heard:
            samples.times.append((max(heard) - sent) * 1e3)
        else:
            samples.missed += 1
        group.drain(REST_SECONDS)
    return samples


def packets(group: Playsync, rounds: int) -> tuple[float, float]:
    """The packets that a transition adds to the idle LAN's, and those of an idle second."""
    group.drain(5)
    began, before = time.monotonic(), lab.count_packets()
    actions = ["play", "stop"] * math.ceil(rounds / 2)
    for action in actions:
        group.tell(1, action)
        group.wait_for("heard", lab.hosts()[1:], action)
        # Long enough for every report and acknowledgement, so that no two transitions share one.
        group.drain(1)
    seconds, busy = time.monotonic() - began, lab.count_packets() - before
    group.drain(2)
    before = lab.count_packets()
    group.drain(seconds)
    idle = lab.count_packets() - before
    return (busy - idle) / len(actions), idle / seconds


def spread(group: Playsync, rounds: int) -> Samples:
    """Between the first and the last editor to be released in a start together."""
    samples = Samples()
    with closing(group.nodes[1].client()) as leader:
        for _ in range(rounds):
            leader.call("lead", action="play", together=True)
            if released := _hear(group, "resume", lab.hosts(), 10):
                samples.times.append((max(released) - min(released)) * 1e3)
            else:
                samples.missed += 1
            leader.call("lead", action="stop")
            group.wait_for("heard", lab.hosts(), "stop")
            group.drain(REST_SECONDS)
    return samples


def link_up(group: Group, hosts: Iterable[int]) -> float:
    """From starting `hosts` until every host of the lab knows all the others."""
    began = group.start(hosts)
    return (max(group.wait_for("peers", lab.hosts(), lab.size() - 1)) - began) * 1e3


def joins(group: Group, rounds: int) -> tuple[Samples, Samples]:
    """The last host joins a settled group as a stranger, and again after a goodbye."""
    *others, last = lab.hosts()
    first, again = Samples(), Samples()
    group.start(others)
    for turn in range(rounds):
        # An address that is new to the others, or they would find the stranger by redialling.
        lab.do("move", last, 100 + turn)
        group.forget(last)
        for samples in (first, again):
            group.wait_for("peers", others, len(others) - 1)
            group.drain(1.5)
            samples.times.append(link_up(group, [last]))
            group.drain(1)
            group.stop(last, kill=False)
    lab.do("move", last, last)
    return first, again


def merge(group: Playsync) -> float:
    """From joining two halves of the LAN, which have never met, until all hosts know all others."""
    half = lab.size() // 2
    lab.do("cut", *lab.hosts()[half:])
    group.start(lab.hosts())
    group.wait_for("peers", lab.hosts()[:half], half - 1)
    # Past the queries that a node makes when it starts.
    group.drain(17)
    healed = time.time()
    lab.do("heal")
    return (max(group.wait_for("peers", lab.hosts(), lab.size() - 1)) - healed) * 1e3


def dead_peer(group: Group, rounds: int) -> Samples:
    """From killing the last host until every other host shows it gone."""
    *others, last = lab.hosts()
    samples = Samples()
    group.start(others)
    for turn in range(rounds):
        link_up(group, [last])
        # Each round strikes at another point between two heartbeats.
        group.drain(1 + turn / rounds)
        killed = time.time()
        group.stop(last, kill=True)
        samples.times.append((max(group.wait_for("peers", others, len(others) - 1)) - killed) * 1e3)
    return samples


def idle(group: Playsync, seconds: float) -> tuple[float, Usage]:
    """The highest share of a core, in percent, and the usage of the largest node."""
    group.drain(5)
    start, before = time.monotonic(), [node.usage() for node in group.nodes.values()]
    group.drain(seconds)
    after = [node.usage() for node in group.nodes.values()]
    busiest = max(b.cpu_seconds - a.cpu_seconds for a, b in zip(before, after, strict=True))
    largest = max(after, key=lambda usage: usage.resident_mb)
    return busiest / (time.monotonic() - start) * 100, largest


def _hear(group: Group, action: str, hosts: range, seconds: float) -> list[float] | None:
    """When each of `hosts` first heard `action`, unless one of them did not in time."""
    heard: dict[int, float] = {}
    for host, event in group.events(seconds):
        if host in hosts and event.get("heard") == action:
            heard.setdefault(host, event["at"])
        if len(heard) == len(hosts):
            return list(heard.values())
    return None
