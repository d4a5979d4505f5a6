"""From a loaded mission to a flying one: the hold mode, arm, MISSION_START.

Once arming has been asked for, silence proves nothing, so the exchange ends only on a
heartbeat that shows the vehicle launched or disarmed, however long that takes.
"""

from collections.abc import Callable

from firmware_bridge.autopilots import Firmware, identify
from firmware_bridge.codec import mavlink
from firmware_bridge.dialogue import FRESH_S, PATIENCE_S, RETRY_S, Dialogue, Exchange, guarded
from firmware_bridge.errors import RequestError
from firmware_bridge.telemetry import Status

_START_ATTEMPTS = 8
_CLEARANCE_POLL_S = 2.0
_CUSTOM_MODE = mavlink.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED


def select_mode(dialogue: Dialogue, firmware: Firmware, mode: int) -> None:
    """Ask once. Only a heartbeat can say what came of it."""
    dialogue.tell(mavlink.MAV_CMD_DO_SET_MODE, _CUSTOM_MODE, *firmware.mode_params(mode))


def launch(
    dialogue: Dialogue, status: Status, check_parked: Callable[[], None], clear: Callable[[], bool]
) -> Exchange[None]:
    firmware = identify(status.autopilot)

    def check_untouched() -> None:
        if status.mode != firmware.hold_mode or status.duplicate:
            raise RequestError("a pilot or a second aircraft interrupted the launch")

    yield from guarded(_make_ready(dialogue, status, firmware), check_parked)
    yield from guarded(_wait_until(dialogue, clear), check_parked)
    accepted = False
    try:
        arming = dialogue.command(mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 1)
        yield from guarded(arming, check_untouched)
        accepted = True
        yield from _start(dialogue, status)
    except RequestError:
        yield from _stand_down(dialogue, status)
        if not (_started(status) and (accepted or status.armed)):
            raise


def _make_ready(dialogue: Dialogue, status: Status, firmware: Firmware) -> Exchange[None]:
    # A pilot may have armed it since it was last heard.
    if not (yield from dialogue.until(lambda: _is_fresh(dialogue, status), PATIENCE_S)):
        raise RequestError("the vehicle is not sending its heartbeat")
    mode = firmware.hold_mode
    # ArduCopter refuses to arm in AUTO, and its item index survives an upload.
    yield from dialogue.command(
        mavlink.MAV_CMD_DO_SET_MODE, _CUSTOM_MODE, *firmware.mode_params(mode)
    )
    yield from dialogue.command(mavlink.MAV_CMD_DO_SET_MISSION_CURRENT, firmware.first_seq)
    # Seeing that mode first makes any later AUTO proof of this start, not of the last flight.
    if not (yield from dialogue.until(lambda: status.mode == mode, PATIENCE_S)):
        raise RequestError(f"the vehicle did not change to {firmware.mode_name(mode)}")


def _wait_until(dialogue: Dialogue, clear: Callable[[], bool]) -> Exchange[None]:
    while not clear():
        yield from dialogue.until(lambda: False, _CLEARANCE_POLL_S)


def _is_fresh(dialogue: Dialogue, status: Status) -> bool:
    return dialogue.now_s - status.heartbeat_s < FRESH_S


def _start(dialogue: Dialogue, status: Status) -> Exchange[None]:
    # MISSION_START selects AUTO: repeated without a look, it could override a failsafe.
    for _ in range(_START_ATTEMPTS):
        dialogue.tell(mavlink.MAV_CMD_MISSION_START)
        yield from _observe(dialogue, status)
        if _started(status):
            return
        if not status.armed:
            break
    raise RequestError("the mission did not start")


def _stand_down(dialogue: Dialogue, status: Status) -> Exchange[None]:
    yield from _observe(dialogue, status)
    while status.armed and not _started(status):
        # Not forced, so a vehicle that is flying after all refuses.
        dialogue.tell(mavlink.MAV_CMD_COMPONENT_ARM_DISARM, 0)
        yield from _observe(dialogue, status)


def _observe(dialogue: Dialogue, status: Status) -> Exchange[None]:
    """Wait for the start, or for a heartbeat late enough to reflect the last command."""
    if not (yield from dialogue.until(lambda: _started(status), RETRY_S)):
        yield from dialogue.wait(lambda message: message.get_type() == "HEARTBEAT")


def _started(status: Status) -> bool:
    """Whether it has left our hands: for the mission, a failsafe that followed, or a pilot."""
    firmware = identify(status.autopilot)
    flown = (
        firmware.mission_mode,
        firmware.return_path_mode,
        firmware.return_mode,
        firmware.land_mode,
    )
    return status.mode in flown or (status.armed and status.mode != firmware.hold_mode)
