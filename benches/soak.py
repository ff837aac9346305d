#!/usr/bin/env python3
"""Plays, pauses and stops on 16 hosts of a private LAN without rest, under random faults.

Fails on a wrong final state, on a finding that is lost or counted twice, on a withheld text that a
stranger shows, on a key that stays held, on a joined machine whose files differ, on agreement that
takes over 5 s, and on memory, threads or descriptors that grow. PLAYSYNC_BIN names a binary to use
in place of a fresh `dist` build.
"""

import argparse
import random
import sys

from lanbench import lab
from lanbench.node import MODES

HOSTS = 16


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mode", choices=MODES, default="lan")
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="of the faults")
    options = parser.parse_args()
    arguments = ["-m", "lanbench.endure", options.mode, str(options.minutes), str(options.seed)]
    return lab.run_inside(HOSTS, lab.release_binary(), arguments)


if __name__ == "__main__":
    sys.exit(main())
