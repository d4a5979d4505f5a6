"""Redraw the console's pictures in docs/images from a real demo: `python -m tests.screenshots`.

Textual's own export fetches a font, and leaves braille to it. Here each dot is drawn.
"""

import asyncio
import re
from collections import defaultdict
from html import escape
from itertools import product
from pathlib import Path

from app.client import StationClient
from app.console import legend
from app.console.app import Console
from app.demo.run import start_station
from fleet.view import OrderState
from tests.app.console.operator import Operator, lines

DOCS = Path(__file__).parents[1] / "docs" / "images"
WIDTH, HEIGHT = 9, 18  # of a cell
DOTS = {(0, 0): 1, (0, 1): 2, (0, 2): 4, (0, 3): 64, (1, 0): 8, (1, 1): 16, (1, 2): 32, (1, 3): 128}
PIECES = re.compile(r"[!-~]+(?: [!-~]+)*|\S")  # other characters may come from another font


def svg(console):
    papers, dots, texts = (defaultdict(str) for _ in range(3))
    for row, line in enumerate(lines(console)):
        column, y = 0, row * HEIGHT
        for text, style, _ in line:
            ink = style.color.get_truecolor().hex if style.color else legend.WHITE
            paper = style.bgcolor.get_truecolor().hex
            if paper != legend.PAPER:
                wide = len(text) * WIDTH
                papers[paper] += f"M{column * WIDTH} {y}h{wide}v{HEIGHT}h-{wide}z"
            for piece in PIECES.finditer(text):
                x, words = (column + piece.start()) * WIDTH, piece[0]
                if 0 <= (bits := ord(words[0]) - 0x2800) < 256:
                    for across, down in product(range(2), range(4)):
                        if bits & DOTS[across, down]:
                            dots[ink] += f"M{x + 1 + 4.5 * across:g} {y + 1 + 4.5 * down:g}h2v2h-2z"
                elif words in "─═":
                    for down in (8,) if words == "─" else (7, 10):
                        dots[ink] += f"M{x} {y + down}h{WIDTH}v1h-{WIDTH}z"
                else:
                    look = ink, "bold" if style.bold else "normal"
                    texts[look] += f'<text x="{x}" y="{y + 14}">{escape(words)}</text>'
            column += len(text)
    wide, tall = console.size.width * WIDTH + 16, console.size.height * HEIGHT + 16
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="-8 -8 {wide} {tall}" '
            'font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="14.95">',
            f'<rect x="-8" y="-8" width="{wide}" height="{tall}" rx="8" fill="{legend.PAPER}"/>',
            '<g shape-rendering="crispEdges">',
            *(f'<path fill="{paper}" d="{path}"/>' for paper, path in papers.items()),
            "</g>",
            *(f'<path fill="{ink}" d="{path}"/>' for ink, path in dots.items()),
            *(f'<g fill="{c}" font-weight="{w}">{each}</g>' for (c, w), each in texts.items()),
            "</svg>\n",
        ]
    )


async def tour(operator, client):
    async def until(condition):
        while not ((picture := operator.console.feed.picture) and condition(picture.snapshot)):
            await asyncio.sleep(0.1)

    async def shoot(name, *keys):
        operator.press(*keys)
        await asyncio.sleep(3)
        (DOCS / f"{name}.svg").write_text(svg(operator.console), "utf-8")

    await until(lambda now: now.drones)
    await client.plan()
    await until(lambda now: now.flights_planned and not now.planning)
    await client.launch()
    await client.set_speed(20)
    await until(lambda now: sum(each.state is OrderState.DELIVERED for each in now.orders) >= 2)
    await client.acknowledge([each.event.number for each in (await client.snapshot()).alerts])
    await client.inject("battery", "d3")
    await until(lambda now: now.drones[2].defect and not now.planning)
    await client.set_speed(1)
    await shoot("console", "down", "down")
    await operator.pilot.resize_terminal(160, 40)
    await shoot("console-plan", "4")
    await operator.pilot.resize_terminal(150, 26)
    await shoot("console-shift", "9")


async def main(socket_path):
    async with (
        StationClient.at(socket_path) as client,
        Console(client, blocks=False).run_test(size=(160, 50)) as pilot,
    ):
        await tour(Operator(pilot), client)


if __name__ == "__main__":
    with start_station() as station:
        asyncio.run(main(station.socket_path))
