"""Every view as text, which is the same on every machine and can be read in a diff.

After a deliberate change, run with ROOST_SNAPSHOTS=write and read the new files.
"""

import os
from pathlib import Path

import pytest

from tests.app.console.busy_day import busy_day
from tests.app.console.operator import operate

FOLDER = Path(__file__).with_name("snapshots")
TOURS = {  # each screen's name, its keys, and words that show once it has all its data
    (80, 24): [
        ("map", "1", "▸d1"),
        ("return", "R", "a return all"),
        ("fleet", "escape 2", "AUTO"),
        ("orders", "3", "Weight"),
        ("plan", "4", "✗ blocked"),
        ("sortie", "5", "Every check passed"),
        ("timeline", "6", "+++"),
        ("sites", "7", "published"),
        ("alerts", "8", "Why not"),
        ("shift", "9", "! late"),
    ],
    (160, 50): [
        ("map", "1", "▸d1"),
        ("plan", "4", "measured"),
        ("help", "question_mark", "Simulation and replay"),
    ],
}


@pytest.mark.parametrize("size", TOURS)
def test_the_screens_are_as_approved(size):
    async def script(operator):
        def shown():
            return "".join(f"{line.rstrip()}\n" for line in operator.screen.split("\n"))

        for name, keys, words in TOURS[size]:
            path = FOLDER / f"{name}-{size[0]}x{size[1]}.txt"
            operator.press(*keys.split())
            await operator.sees(words)
            if os.environ.get("ROOST_SNAPSHOTS") == "write":
                await operator.pilot.pause(1)
                path.write_text(shown(), "utf-8")
            approved = path.read_text("utf-8")
            await operator.until(lambda approved=approved: shown() == approved)

    operate(busy_day(), script, size)
