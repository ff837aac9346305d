"""The faults of the soak. Each lasts for a `with` block, and gives the hosts that may lead."""

import random
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from . import lab
from .group import Playsync

Leaders = Iterator[list[int]]

MORTAL = range(1, 5)
"""Only these hosts' nodes are killed, so that the others can show a leak."""


@contextmanager
def loss(_group: Playsync, dice: random.Random) -> Leaders:
    lab.do("loss", dice.choice([10, 20, 40]))
    yield dice.sample(lab.hosts(), 2)
    lab.do("heal")


@contextmanager
def partition(_group: Playsync, dice: random.Random) -> Leaders:
    island = dice.sample(lab.hosts(), dice.randint(1, lab.size() // 2))
    lab.do("cut", *island)
    yield [island[0], *_others(dice, *island)[:1]]
    lab.do("heal")


@contextmanager
def kill(group: Playsync, dice: random.Random) -> Leaders:
    node = group.nodes[dice.choice(MORTAL)]
    node.stop(kill=True)
    yield _others(dice, node.host)
    node.start()


@contextmanager
def freeze(group: Playsync, dice: random.Random) -> Leaders:
    node = group.nodes[dice.choice(lab.hosts())]
    node.process.send_signal(signal.SIGSTOP)
    yield _others(dice, node.host)
    node.process.send_signal(signal.SIGCONT)


@contextmanager
def new_address(_group: Playsync, dice: random.Random) -> Leaders:
    host = dice.choice(lab.hosts())
    lab.do("move", host, host + lab.size() * dice.randrange(1, 10))
    yield [host, *_others(dice, host)[:1]]
    lab.do("move", host, host)


@contextmanager
def interface_down(_group: Playsync, dice: random.Random) -> Leaders:
    host = dice.choice(lab.hosts())
    subprocess.run(lab.on(host, "ip", "link", "set", "eth0", "down"), check=True)
    yield [host, *_others(dice, host)[:1]]
    subprocess.run(lab.on(host, "ip", "link", "set", "eth0", "up"), check=True)
    lab.do("move", host, host)


@contextmanager
def reload(group: Playsync, dice: random.Random) -> Leaders:
    host = dice.choice(lab.hosts())
    group.tell(host, "reload")
    yield _others(dice, host)
    group.tell(host, "return")


FAULTS = [loss, partition, kill, freeze, new_address, interface_down, reload]


def _others(dice: random.Random, *hosts: int) -> list[int]:
    return dice.sample([host for host in lab.hosts() if host not in hosts], 2)
