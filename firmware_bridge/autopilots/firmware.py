"""What the MAVLink specification leaves to each autopilot."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from firmware_bridge.mission import DropItems, Item
from firmware_bridge.preflight import Needs, Setting, Values
from firmware_bridge.route import Release


@dataclass(frozen=True, eq=False)
class Firmware:
    name: str

    mode_names: Mapping[int, str]  # By a heartbeat's custom mode.
    mode_params: Callable[[int], tuple[int, ...]]  # A mode as DO_SET_MODE takes it.
    mission_mode: int
    hold_mode: int  # Ignores the sticks, can be armed in, and has a link failsafe.
    land_mode: int
    return_mode: int
    return_path_mode: int  # A failsafe that follows the mission's own items.
    stick_modes: frozenset[int]  # A pilot's, from which the mission can be taken up again.

    first_seq: int
    max_items: int
    appends: bool  # A landing ends the mission, so other routes can be stored behind it.
    drops: Mapping[Release, DropItems]
    adapt: Callable[[Item], Item]
    keeps_terrain: bool
    needs_a_fence: bool  # It will not arm with fences on and none loaded.

    bytewise_integers: bool  # An integer parameter's bytes travel in the float, not its value.
    settings: Callable[[Needs, Values], list[Setting]]
    full_pack_v: Callable[[Values], float]

    def mode_name(self, custom_mode: int) -> str:
        return self.mode_names.get(custom_mode) or f"MODE_{custom_mode}"
