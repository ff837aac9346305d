#!/usr/bin/env python3
"""Checks the links and anchors of all Markdown files, and the pages that other files name."""

import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FENCE = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
HEADING = re.compile(r"^#+ +(.+)$", re.MULTILINE)
LINK = re.compile(r"\]\(([^)\s]+)\)")
PAGE = re.compile(r"\b(docs/[\w/-]+\.md(?:#[\w-]+)?)")


def read(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace")


def prose(page: Path) -> str:
    """A page with its blocks of code blanked, so that its lines keep their numbers."""
    return FENCE.sub(lambda block: "\n" * block[0].count("\n"), read(page))


def anchors(page: Path) -> Iterator[str]:
    """What GitHub makes of a page's headings."""
    seen: Counter[str] = Counter()
    for heading in HEADING.findall(prose(page)):
        anchor = re.sub(r"[^\w -]", "", LINK.sub("", heading).lower()).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def mistakes(file: Path, known: set[Path]) -> Iterator[str]:
    if file.suffix == ".md":
        text = prose(file)
        links = [(match, file.parent) for match in LINK.finditer(text)]
    else:
        text = read(file)
        links = []
    links += [(match, ROOT) for match in PAGE.finditer(text)]
    for match, folder in links:
        if re.match(r"[a-z]+:", match[1]):
            continue
        path, _, anchor = match[1].partition("#")
        target = (folder / path).resolve() if path else file
        line = text.count("\n", 0, match.start()) + 1
        place = f"{file.relative_to(ROOT)}:{line}"
        if target not in known:
            yield f"{place}: no such file: {match[1]}"
        elif anchor and (target.suffix != ".md" or anchor not in anchors(target)):
            yield f"{place}: no such heading: {match[1]}"


def main() -> int:
    listing = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, encoding="utf-8")
    files = [ROOT / name for name in listing.split("\0") if (ROOT / name).is_file()]
    known = {*files, *(folder for file in files for folder in file.parents)}
    found = dict.fromkeys(mistake for file in files for mistake in mistakes(file, known))
    for mistake in found:
        print(mistake, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
