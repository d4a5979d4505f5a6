"""The clock of a simulation or a replay.

Each action asks the station for its speed and time, as those on screen may be a poll behind,
which would swallow a quick second press.
"""

from datetime import datetime, timedelta
from functools import partial

from app.console.context import Context
from app.console.dialogs import Field, Form
from fleet.view import Snapshot

SPEEDS = (1, 2, 5, 10, 20, 50, 100)


async def _now(context: Context) -> Snapshot:
    events = context.picture.events
    return await context.client.snapshot(events[-1].number if events else 0)


async def step_speed(step: int, context: Context) -> None:
    async def request() -> None:
        speed = (await _now(context)).speed
        if beyond := [option for option in SPEEDS[::step] if (option - speed) * step > 0]:
            await context.client.set_speed(beyond[0])

    await context.send(request)


async def pause(context: Context) -> None:
    async def request() -> None:
        speed = (await _now(context)).speed
        await context.client.set_speed(0 if speed else context.picture.unpaused_speed)
        context.picture.unpaused_speed = speed or context.picture.unpaused_speed

    await context.send(request)


async def skip(seconds: float, context: Context) -> None:
    async def request() -> None:
        now = await _now(context)
        if now.replay:
            time_s = min(max(now.time_s + seconds, now.replay.start_s), now.replay.end_s)
            await context.client.seek(time_s)

    await context.send(request)


async def go_to_time(context: Context) -> None:
    recording, wording = context.picture.snapshot.replay, context.picture.wording
    if recording is None:
        return
    span = f"{wording.clock(recording.start_s)} to {wording.clock(recording.end_s)}"

    async def submit(typed: dict[str, str]) -> None:
        start = datetime.fromtimestamp(recording.start_s, wording.zone)
        try:
            hour, minute, second = map(int, f"{typed['time']}:0".split(":")[:3])
            moment = start.replace(hour=hour, minute=minute, second=second, microsecond=0)
        except (ValueError, OverflowError):
            raise ValueError("Write the time like 10:30 or 10:30:15.") from None
        if moment < start - timedelta(minutes=1):  # the recording may run past midnight
            moment += timedelta(days=1)
        if moment.timestamp() > recording.end_s:
            raise ValueError(f"The recording runs from {span}.")
        await context.send(partial(context.client.seek, max(moment.timestamp(), recording.start_s)))

    await context.ask(Form("Go to a time", [Field("time", "Time", "", span)], submit))
