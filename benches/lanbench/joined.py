"""A joined machine in the soak: files are saved during each fault, and must then all be there."""

import random
import tempfile
from pathlib import Path

from .faults import MORTAL
from .group import Playsync

GUEST, INVITER = MORTAL.start + 1, MORTAL.stop + 1
ENTRY = "guest"
FILES = 40
PROJECT = f'[[editor]]\nname = "{ENTRY}"\ncommand = ["game/run"]\nplayer = true\nlate = true\n'


class Joined:
    def __init__(self, group: Playsync, dice: random.Random) -> None:
        self.dice, self.saves = dice, 0
        # Not where the other nodes run, which would open it when they restart.
        project = Path(tempfile.mkdtemp()) / "playsync.toml"
        self.source = project.with_name("game")
        self.copy = group.nodes[GUEST].home / "joined" / "game"
        self.source.mkdir()
        (self.source / "run").touch()
        project.write_text(PROJECT)
        group.nodes[INVITER].invite(project, group.nodes[GUEST])

    def save(self) -> None:
        """Writes or deletes a file. The inviter buffers it, so a large one would hide a leak."""
        file = self.source / f"{self.dice.randrange(FILES)}.bin"
        self.saves += 1
        if self.dice.random() < 0.2:
            file.unlink(missing_ok=True)
        else:
            file.write_bytes(self.dice.randbytes(self.dice.randrange(120_000)))

    def trouble(self) -> str | None:
        try:
            saved, copied = _read(self.source), _read(self.copy)
        except FileNotFoundError as error:
            return f"host {GUEST} lacks {error.filename}"
        odd = sorted({name for name, _ in saved.items() ^ copied.items()})
        return f"host {GUEST} has other files than were saved: {odd}" if odd else None


def _read(folder: Path) -> dict[str, bytes]:
    return {file.name: file.read_bytes() for file in folder.iterdir()}
