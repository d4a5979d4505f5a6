"""Someone at a console, who presses keys and reads the screen."""

import asyncio
import time

import pytest
from textual import events
from textual.keys import key_to_character

from app.console.app import Console

PATIENCE_S = 20


def lines(console):
    # Textual's only public view of the whole screen is an SVG.
    with console._context():
        screen = console.screen._compositor.render_update(True, console._background_screens)
    return [[segment for strip in line for segment in strip] for line in screen.strips]


class Operator:
    def __init__(self, pilot):
        self.console, self.pilot = pilot.app, pilot

    @property
    def screen(self):
        return "\n".join("".join(part.text for part in line) for line in lines(self.console))

    def press(self, *keys):
        """All at once, as they come over a slow connection."""
        for key in keys:
            self.console.post_message(events.Key(key, key_to_character(key)))

    def type(self, text):
        for character in text:
            self.console.post_message(events.Key(character, character))

    async def click(self, text):
        await self.sees(text)
        y, line = next((y, line) for y, line in enumerate(self.screen.split("\n")) if text in line)
        await self.pilot.click(offset=(line.index(text), y))

    async def until(self, condition):
        deadline_s = time.monotonic() + PATIENCE_S
        await asyncio.sleep(0.02)
        while time.monotonic() < deadline_s:
            if not self.console.message_queue_size and condition():
                return
            await asyncio.sleep(0.06)
        pytest.fail(f"gave up waiting at this screen:\n{self.screen}")

    async def sees(self, *texts):
        await self.until(lambda: all(map(self.screen.__contains__, texts)))

    async def misses(self, text):
        await self.until(lambda: text not in self.screen)

    async def has_told(self, *call):
        await self.until(lambda: call in self.console.client.told)
        await self.misses("esc cancel")


def operate(client, script, size=(80, 24), **options):
    async def session():
        console = Console(client, **{"blocks": False, **options})
        async with console.run_test(size=size, notifications=True) as pilot:
            await script(Operator(pilot))

    asyncio.run(session())
