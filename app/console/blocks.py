"""The fallback for a bare Linux console, whose font is code page 437 and which has 16 colours.

It rewrites finished lines, cell for cell, so no pane needs a second way to draw itself.
"""

import colorsys
import os
from functools import lru_cache

from rich.color import Color as RichColor
from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.filter import LineFilter

_TOP_DOTS, _BOTTOM_DOTS = 0x1B, 0xE4
_SYMBOLS = {
    **dict(zip("↗↘↙↖", "┐┘└┌", strict=True)),  # corners make passable arrowheads
    **dict(zip("╭╮╰╯┃━╌▏▕", "┌┐└┘█═-││", strict=True)),
    **dict(zip("●◆✓✗⊘▸▶‖△▰▱▬…", "•♦√x-►►║^■·■~", strict=True)),
}
_HUES = ("red", "yellow", "green", "cyan", "blue", "magenta")


def is_bare_console() -> bool:
    return os.environ.get("TERM", "").startswith(("linux", "vt"))


def _block(bits: int) -> str:
    if bits.bit_count() < 2:
        return "·" if bits else " "
    return " ▀▄█"[bool(bits & _TOP_DOTS) + 2 * bool(bits & _BOTTOM_DOTS)]


_GLYPHS = str.maketrans(_SYMBOLS | {chr(0x2800 + bits): _block(bits) for bits in range(256)})


class Blocks(LineFilter):
    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            Segment(text.translate(_GLYPHS), style and _in_sixteen_colours(style))
            for text, style, _ in segments
        ]


@lru_cache(maxsize=1024)
def _in_sixteen_colours(style: Style) -> Style:
    """By hue: the nearest colour by distance would turn every pastel grey."""
    ink, paper = "white", "black"
    if style.bgcolor:
        hue, saturation, value = _hsv(style.bgcolor)
        if value > 0.35:
            paper = hue if saturation > 0.3 else "white"
    if style.color:
        hue, saturation, value = _hsv(style.color)
        if value < 0.2:
            ink = "bright_white" if paper in ("red", "blue", "magenta") else "black"
        elif saturation > 0.3:
            ink = f"bright_{hue}" if value > 0.8 else hue
        else:
            ink = "bright_white" if value > 0.8 else "white" if value > 0.55 else "bright_black"
    # There, bold only brightens the ink, which would turn black to grey.
    return Style(color=ink, bgcolor=paper, reverse=style.reverse)


def _hsv(colour: RichColor) -> tuple[str, float, float]:
    hue, saturation, value = colorsys.rgb_to_hsv(*colour.get_truecolor().normalized)
    return _HUES[int(hue * 6 + 0.62) % 6], saturation, value
