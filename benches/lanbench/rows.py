"""The rows of the benchmark, each with its target. One runs in each lab, as `ROW SCALE MODE...`."""

import statistics
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Mapping

from . import inside, lab, measure
from .group import BROADCAST, LINK, RELAY, Playsync, group
from .node import MODES, Usage
from .run import Run, at


def reach(run: Run) -> None:
    samples = run.reach([*run.modes, LINK, BROADCAST], 100)
    median, title = at(50, samples), "Reach, clean LAN, median"
    run.show(title, " ms", median, "20 × faster than Link", lambda _: median[LINK] / 20)
    run.show("Reach, clean LAN, p95", " ms", at(95, samples))
    run.show_misses("Clean LAN", samples)


def floor(run: Run) -> None:
    contenders = [*run.modes, BROADCAST, RELAY]
    runs = [run.reach(contenders, 100) for _ in range(run.rounds(5))]
    medians = [at(50, samples) for samples in runs]
    times = {name: statistics.median(each[name] for each in medians) for name in contenders}
    ratios = {
        name: statistics.median(each[name] / each[BROADCAST] for each in medians)
        for name in contenders
    }
    title, relayed = "Reach, the median run", "A broadcast relayed to the same editor"
    run.show(title, " ms", times)
    run.show(f"{title}, against a broadcast", " ×", ratios, "at most 2.5 ×", lambda _: 2.5)
    run.show(relayed, " ms", {BROADCAST: times[RELAY]})
    run.show(f"{relayed}, against a bare one", " ×", {BROADCAST: ratios[RELAY]})
    for samples in runs:
        run.show_misses("Clean LAN", samples)
        if samples[RELAY].missed:
            raise RuntimeError("the relay missed a host")


def loss(run: Run) -> None:
    samples = run.reach([*run.modes, LINK, BROADCAST], 100, loss=20)
    p95 = at(95, samples)
    run.show("Reach at 20% loss, median", " ms", at(50, samples))
    run.show("Reach at 20% loss, p95", " ms", p95, "6 × faster than Link", lambda _: p95[LINK] / 6)
    run.show_misses(f"20% loss, {run.rounds(100)} transitions", samples)


def missed(run: Run) -> None:
    misses = {mode: each.missed for mode, each in run.reach(run.modes, 1000, loss=20).items()}
    title = f"Transitions that missed an editor, of {run.rounds(1000):,} at 20% loss"
    run.show(title, "", misses, "none", lambda _: 0)


def together(run: Run) -> None:
    samples = run.reach([BROADCAST], 100)
    lab.do("delay", 20, 2, 3, 4)
    for mode in run.modes:
        with Playsync(mode) as running:
            measure.run_everywhere(running)
            lab.do("loss", 20)
            samples[mode] = measure.spread(running, run.rounds(40))
    median, title = at(50, samples), "Spread of a start together"
    target = "at most 2 × broadcast's clean reach"
    run.show(f"{title}, median", " ms", median, target, lambda _: 2 * median[BROADCAST])
    run.show(f"{title}, p95", " ms", at(95, samples))
    run.show_misses("Start together", samples)


def join(run: Run) -> None:
    firsts, agains = {}, {}
    for contender in [*run.modes, LINK]:
        with group(contender) as running:
            firsts[contender], agains[contender] = measure.joins(running, run.rounds(11))
    first, again = at(50, firsts), at(50, agains)
    run.show("First join, median", " ms", first, "no slower than Link", lambda _: first[LINK])
    run.show("Rejoin, median", " ms", again, "5 × faster than Link", lambda _: again[LINK] / 5)


def dead(run: Run) -> None:
    samples = {}
    for contender in [*run.modes, LINK]:
        with group(contender) as running:
            samples[contender] = measure.dead_peer(running, run.rounds(5))
    median, title = at(50, samples), "Dead peer shown as gone, median"
    run.show(title, " ms", median, "half of Link's time", lambda _: median[LINK] / 2)


def false_alarms(run: Run) -> None:
    seconds, changes = run.rounds(600), {}
    for mode in run.modes:
        with Playsync(mode) as running:
            measure.link_up(running, lab.hosts())
            lab.do("loss", 20)
            changes[mode] = Counter(event.get("link") for _, event in running.events(seconds))
    gone, suspect = ({m: changes[m][link] for m in run.modes} for link in ("gone", "suspect"))
    run.show(f"Live peers shown as gone in {seconds} s at 20% loss", "", gone, "none", lambda _: 0)
    run.show("Live peers shown as suspect meanwhile", "", suspect)


def crowd(run: Run) -> None:
    linked, samples, costs = {}, {}, {}
    for mode in run.modes:
        with Playsync(mode) as running:
            linked[mode] = measure.link_up(running, lab.hosts()) / 1e3
            running.settle()
            costs[mode] = measure.idle(running, 15 * run.scale)
            samples[mode] = measure.reach(running, run.rounds(30))
    run.show("64 hosts: all linked", " s", linked, "within 20 s", lambda _: 20)
    if len(linked) == len(MODES):
        title, target = "64 hosts: all linked", "secure at most 1.5 × LAN"
        run.show(title, " s", linked, target, lambda _: 1.5 * linked["lan"])
    _show_idle(run, "64 hosts: idle node", costs, 1.5, 40)

    for contender in (BROADCAST, RELAY, LINK):
        with group(contender) as other:
            # Started at once, 64 Link peers can keep two cores busy and never all meet.
            for host in lab.hosts():
                other.start([host])
            other.drain(3)
            samples[contender] = measure.reach(other, run.rounds(30))
    median, title = at(50, samples), "64 hosts: reach, median"
    run.show(title, " ms", median, "8 × faster than Link", lambda _: median[LINK] / 8)
    run.show("64 hosts: a relayed broadcast, median", " ms", {BROADCAST: median[RELAY]})
    run.show_misses("64 hosts", samples)


def packets(run: Run) -> None:
    for host in lab.hosts():
        # Or the datagrams of one system call would cross the LAN as one packet.
        subprocess.run(lab.on(host, "ip", "link", "set", "eth0", "gso_max_segs", "1"), check=True)
    added, idle = {}, {}
    for mode in run.modes:
        with Playsync(mode) as running:
            measure.run_everywhere(running)
            added[mode], idle[mode] = measure.packets(running, run.rounds(30))
    title = f"Packets a transition, {lab.size()} hosts, nobody watching"
    most = "at most 1,000", lambda _: 1000
    run.show(title, "", added, *most)
    run.show("Packets of an idle second, which are left out of that", "", idle, *most)


def halves(run: Run) -> None:
    linked = {}
    for mode in run.modes:
        with Playsync(mode) as running:
            linked[mode] = measure.merge(running) / 1e3
    run.show("Two groups of 32 that never met: all linked", " s", linked, "within 5 s", lambda _: 5)


def idle(run: Run) -> None:
    costs = {}
    for mode in run.modes:
        with Playsync(mode) as running:
            measure.run_everywhere(running)
            costs[mode] = measure.idle(running, 15 * run.scale)
    _show_idle(run, "Idle node", costs, 0.5, 20)


def logs(run: Run) -> None:
    quiet, noisy, rates = {}, {}, {}
    for mode in run.modes:
        with Playsync(mode) as running:
            measure.run_everywhere(running)
            quiet[mode] = measure.reach(running, run.rounds(100))
            running.spawn(1, "logger", str(running.nodes[1].home))
            running.drain(2)
            noisy[mode] = measure.reach(running, run.rounds(100))
            rates[mode] = running.latest[1]["lines_a_second"]["lines_a_second"]
    calm, title = at(95, quiet), "Reach while an editor logs, p95"
    run.show("Reach before an editor logs, p95", " ms", calm)
    run.show(title, " ms", at(95, noisy), "at most twice that", lambda mode: 2 * calm[mode])
    run.show("Lines that it logged a second", "", rates)
    run.show_misses("While an editor logs", noisy)


def _show_idle(
    run: Run, title: str, costs: Mapping[str, tuple[float, Usage]], percent: float, megabytes: int
) -> None:
    cpu = {mode: share for mode, (share, _) in costs.items()}
    memory = {mode: usage.resident_mb for mode, (_, usage) in costs.items()}
    own = {mode: usage.own_mb for mode, (_, usage) in costs.items()}
    run.show(f"{title}, share of a core", "%", cpu, f"under {percent}%", lambda _: percent)
    run.show(f"{title}, memory", " MB", memory, f"under {megabytes} MB", lambda _: megabytes)
    run.show(f"{title}, memory of its own", " MB", own)


ROWS: dict[str, tuple[int, Callable[[Run], None]]] = {
    "reach": (8, reach),
    "floor": (8, floor),
    "loss": (8, loss),
    "missed": (8, missed),
    "together": (8, together),
    "join": (8, join),
    "dead": (8, dead),
    "false-alarms": (8, false_alarms),
    "crowd": (64, crowd),
    "packets": (64, packets),
    "halves": (64, halves),
    "idle": (8, idle),
    "logs": (8, logs),
    "relay": (1, inside.relay),
    "checks": (8, inside.checks),
    "files": (2, inside.files),
}
"""The number of hosts and the measurement, by name."""

if __name__ == "__main__":
    row, scale, *modes = sys.argv[1:]
    ROWS[row][1](Run(modes, float(scale)))
