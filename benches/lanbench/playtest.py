"""What users do in one play of the soak, and what must hold when its fault is over."""

import json
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import chdir, closing
from pathlib import Path

from . import lab
from .api import Connection, Json, encode
from .faults import MORTAL
from .group import Playsync
from .joined import GUEST, INVITER

PLAYER_HOST = MORTAL.stop
"""The one host with a player. It is never killed, so it also records every play whole."""

Ask = Callable[[int, str], Json]


def secret(host: int) -> str:
    return f"secret of host {host}."


def add_player(group: Playsync) -> None:
    node = group.nodes[PLAYER_HOST]
    command = [sys.executable, "-m", "lanbench.hosts.game", str(node.home), secret(PLAYER_HOST)]
    entry = f'[[editor]]\nname = "player"\ncommand = {json.dumps(command)}\nplayer = true\n'
    # Not where the other nodes run, which would open it when they restart.
    with chdir(tempfile.mkdtemp()):
        Path("playsync.toml").write_text(entry)
        node.run("up", "--json")


class Playtests:
    def __init__(self, group: Playsync, dice: random.Random, ask: Ask) -> None:
        self.group, self.dice, self.ask = group, dice, ask
        self.ids = {host: node.status()["node"]["id"] for host, node in group.nodes.items()}
        self.accepted: set[tuple[int, int]] = set()
        """Each host that shares its games' texts, and with whom."""
        self.errors: Counter[tuple[int, str]] = Counter()
        """How many errors each host's `Game` or `player` has had in this play."""
        self.commands: list[Connection] = []

    def begin(self) -> None:
        """In a play that has just begun, holds a key in some games and changes some consents."""
        self.errors = Counter({(PLAYER_HOST, "player"): 1})
        self.fail()
        driver = self.dice.choice(lab.hosts())
        who = "all" if self.group.mode == "secure" else "Game"
        self.commands = [self.group.nodes[host].client() for host in (PLAYER_HOST, driver)]
        press = {"who": who, "do": "press", "input": "jump", "for_ms": 600_000}
        self.commands[1].socket.sendall(encode(id=2, method="drive", params=press))
        lab.wait("the key to be held", lambda: self.ask(driver, "held")["held"] or None)
        if self.group.mode == "lan":
            self.change_consents()

    def change_consents(self) -> None:
        pair = self.dice.sample(lab.hosts()[MORTAL.stop - 1 :], 2)
        toggled = {(pair[0], pair[1]), *sorted(self.accepted)[: self.dice.randrange(2)]}
        self.accepted ^= toggled
        for host, other in toggled:
            answer = "always" if (host, other) in self.accepted else "forget"
            with closing(self.group.nodes[host].client()) as client:
                client.call("follow", node=self.ids[other], answer=answer)

    def fail(self) -> None:
        host = self.dice.choice(lab.hosts())
        self.group.tell(host, f"fail {secret(host)}")
        self.errors[host, "Game"] += 1

    def restart_player(self) -> None:
        self.commands[0].socket.sendall(encode(id=2, method="restart", params={"name": "player"}))
        self.errors[PLAYER_HOST, "player"] += 1

    def kill_press(self) -> None:
        self.commands.pop().close()

    def trouble(self) -> str | None:
        """A finding that is lost or counted twice, a secret that is out, or a key that is held."""
        for host, node in self.group.nodes.items():
            if held := self.ask(host, "held")["held"]:
                return f"the game of host {host} still holds {held}"
            status = node.status()
            if trouble := self.wrong_errors(status) or self.wrong_secrets(host, status):
                return f"host {host} {trouble}"
        return None

    def wrong_errors(self, status: Json) -> str | None:
        hosts = {node: host for host, node in self.ids.items()}
        counted: Counter[tuple[int, str]] = Counter()
        for row in status["editors"]:
            for error in row.get("errors", []):
                counted[hosts[row["node"]], row["name"]] += error.get("count", 1)
        if counted != self.errors:
            return f"counts the errors {dict(counted)}, not {dict(self.errors)}"
        return self.wrong_findings(status["session"].get("findings", []))

    def wrong_findings(self, findings: list[Json]) -> str | None:
        errors = [finding for finding in findings if finding["kind"] == "script-error"]
        return None if len(errors) == len(self.errors) else f"has the findings {errors}"

    def wrong_secrets(self, host: int, status: Json) -> str | None:
        shown = json.dumps(status)
        for owner, _ in self.errors:
            is_paired = self.group.mode == "secure" or {owner, host} == {GUEST, INVITER}
            is_owed = is_paired or owner == host or (owner, host) in self.accepted
            if (secret(owner) in shown) != is_owed:
                return f"{'lacks' if is_owed else 'has'} the text of host {owner}"
        return None

    def end(self) -> str | None:
        """What is wrong with the recording of the play, which has been stopped."""
        self.commands.pop().close()
        report = json.loads(self.group.nodes[PLAYER_HOST].run("report", "--json"))
        trouble = self.wrong_findings(report["findings"])
        return trouble and f"the report of host {PLAYER_HOST} {trouble}"
