#!/usr/bin/env python3
"""Measures playsync beside Ableton Link and one bare UDP broadcast, on a private LAN.

Prints a Markdown table; docs/reference/performance.md explains it. All rows take about an hour.
PLAYSYNC_BIN names a binary to measure in place of a fresh `dist` build.
"""

import argparse
import os
import subprocess
import sys
import tempfile

from lanbench import lab
from lanbench.node import MODES
from lanbench.rows import ROWS
from lanbench.run import HEADER

# Link is GPL: it is installed for this run only, and loaded only by processes of its own.
LINK_PACKAGE = "linkpython-extern==1.3.0"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of: {', '.join(ROWS)}")
    parser.add_argument("--mode", choices=MODES, help="measure this mode alone")
    parser.add_argument("--scale", type=float, default=1, help="multiply rounds and durations")
    options = parser.parse_args()
    if unknown := [row for row in options.rows if row not in ROWS]:
        parser.error(f"no row is named {unknown[0]}; the rows are {', '.join(ROWS)}")
    if not 0 < options.scale <= 20:
        parser.error("--scale must be above 0 and at most 20")

    binary, failed = lab.release_binary(), False
    with tempfile.TemporaryDirectory(prefix="link") as link:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", link, LINK_PACKAGE]
        subprocess.run(pip, check=True)
        for name in ("relay", "ping"):
            os.environ[f"LANBENCH_{name.upper()}"] = program = f"{link}/{name}"
            source = lab.ROOT / "benches" / f"{name}.rs"
            subprocess.run(["rustc", "--edition=2024", "-O", source, "-o", program], check=True)
        print(HEADER, flush=True)
        for row in options.rows or ROWS:
            modes = [options.mode] if options.mode else MODES
            arguments = ["-m", "lanbench.rows", row, str(options.scale), *modes]
            if lab.run_inside(ROWS[row][0], binary, arguments, link):
                print(f"| {row} | | | | | | **could not be measured** |", flush=True)
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
