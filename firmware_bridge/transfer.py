"""The mission protocol from the station's side, for missions, fences and rally points.

An acknowledgement proves little: ArduCopter answers a repeated last item with an error
although it succeeded, and keeps whatever part of a broken upload arrived. So writing only
has to come to an end, and the read-back alone decides whether items are aboard.

Nothing is sent twice within the link's round trip, however often it is asked for, so
retries cannot breed retries on a slow radio.
"""

import math
from collections.abc import Collection, Container, Iterable, Mapping
from enum import IntEnum

from firmware_bridge.codec import Message, enum_name, mavlink
from firmware_bridge.dialogue import Dialogue, Exchange
from firmware_bridge.errors import RequestError
from firmware_bridge.mission import HOME, Item

# On a bad link the vehicle now and then gives up on a transfer; it is then begun again.
_TRANSFERS = 8

# ArduPilot takes the item it awaits whether or not its request has been heard, shrugs off any
# other, and serves items in any order. So several can be on their way. PX4 gets one at a time.
WINDOW = 6

# ArduCopter asks in the legacy form, but takes the integer item as the answer.
ITEM_REQUESTS = ("MISSION_REQUEST", "MISSION_REQUEST_INT")

# What a repeated message provokes while the transfer carries on.
_ECHOES = (mavlink.MAV_MISSION_INVALID_SEQUENCE, mavlink.MAV_MISSION_DENIED)

# A stray can provoke an error too. So many in a row mean that no transfer is open.
_ERRORS = 4


class Kind(IntEnum):
    MISSION = 0
    FENCE = 1
    RALLY = 2


class RefusedError(RequestError):
    """The vehicle will not take these items. `result` is a MAV_MISSION_RESULT."""

    def __init__(self, kind: Kind, result: int) -> None:
        name = enum_name("MAV_MISSION_RESULT", result)
        super().__init__(f"the {kind.name.lower()} was refused with {name}")
        self.result = result


def upload(
    dialogue: Dialogue, items: Mapping[int, Item], kind: Kind = Kind.MISSION
) -> Exchange[None]:
    """Replace all items, and read them back. Items that begin at 1 leave slot 0 to home.

    Never for ArduPilot's mission in flight, where items take effect as they arrive.
    """
    transfer = Transfer(dialogue, kind, {0: HOME, **items})
    count = max(items, default=-1) + 1
    opening = mavlink.MAVLink_mission_count_message(*dialogue.target, count, kind)
    result = yield from transfer.write(opening, 0, count - 1)
    try:
        stored = yield from transfer.verify(items, count)
        if stored > max(count, kind is Kind.MISSION):  # Home cannot be cleared.
            raise RequestError(f"the vehicle holds {stored} items, not {count}")
    except RequestError as error:
        # This is how ArduPilot says that a fence has overflowed its storage.
        if result == mavlink.MAV_MISSION_ERROR and kind is not Kind.MISSION:
            raise RefusedError(kind, result) from error
        raise


def still_holds(
    dialogue: Dialogue, items: Mapping[int, Item], samples: Iterable[int]
) -> Exchange[bool]:
    """A quick look at a mission uploaded earlier: its length and, on ArduPilot, a few items."""
    seqs = [] if dialogue.px4 else list(samples)
    count, stored = yield from Transfer(dialogue, Kind.MISSION, {}).read(seqs)
    return count == max(items) + 1 and all(items[seq].matches(stored[seq]) for seq in seqs)


def download(dialogue: Dialogue, kind: Kind = Kind.MISSION) -> Exchange[list[Item]]:
    """Every item aboard, ArduPilot's home slot included."""
    count, stored = yield from Transfer(dialogue, kind, {}).read(None)
    return [stored[seq] for seq in range(count)]


class Transfer:
    def __init__(self, dialogue: Dialogue, kind: Kind, items: Mapping[int, Item]) -> None:
        self._dialogue, self._kind, self._items = dialogue, kind, items
        self._window = 1 if dialogue.px4 else WINDOW
        self._sent_s: dict[int, float] = {}

    def write(self, opening: Message, first: int, last: int) -> Exchange[int]:
        """Return the acknowledgement that followed the last item."""
        for _ in range(_TRANSFERS):
            result = yield from self._write_once(opening, first, last)
            if result is not None:
                return result
        raise RequestError("the vehicle keeps breaking off the transfer")

    def verify(self, items: Mapping[int, Item], end: int) -> Exchange[int]:
        """Compare items with those aboard, and return how many the vehicle holds in all."""
        count, stored = yield from self.read(items)
        if count < end:
            raise RequestError(f"the vehicle holds {count} of {end} items")
        for seq, item in items.items():
            if not item.matches(stored[seq]):
                raise RequestError(f"item {seq} was sent as {item} and read back as {stored[seq]}")
        return count

    def read(self, seqs: Collection[int] | None) -> Exchange[tuple[int, dict[int, Item]]]:
        """Return the count, and those of the items that exist; with no `seqs`, all of them."""
        dialogue, target, kind = self._dialogue, self._dialogue.target, self._kind
        for _ in range(_TRANSFERS):
            listing = yield from dialogue.ask(
                mavlink.MAVLink_mission_request_list_message(*target, kind),
                lambda message: self._hear(message) == "MISSION_COUNT",
            )
            every = range(listing.count)
            whole = seqs is None or (dialogue.px4 and seqs)  # PX4 serves items only in order.
            wanted = every if whole else [seq for seq in seqs or () if seq in every]
            stored = yield from self._read_once(list(wanted))
            dialogue.send(
                mavlink.MAVLink_mission_ack_message(*target, mavlink.MAV_MISSION_ACCEPTED, kind)
            )
            if stored is not None:
                return listing.count, stored
        raise RequestError("the vehicle keeps breaking off the transfer")

    def _write_once(self, opening: Message, first: int, last: int) -> Exchange[int | None]:
        """None if the transfer did not run to its end."""
        dialogue = self._dialogue

        def opens(message: Message) -> bool:
            kind = self._hear(message, fed=range(first, last + 1))
            if kind == "MISSION_ACK" and last < first:
                return message.type not in _ECHOES
            # Any other ending before the first request is left over from the transfer before.
            return kind in ITEM_REQUESTS and first <= message.seq <= last

        reply = yield from dialogue.ask(opening, opens)
        if last < first:
            return int(reply.type)
        return (yield from self._feed(reply.seq, first, last))

    def _feed(self, awaited: int, first: int, last: int) -> Exchange[int | None]:
        """Send items in batches, from the one that the vehicle awaits."""
        dialogue, message = self._dialogue, None
        batch, batch_s = range(0), dialogue.now_s
        errors, progress_s = 0, dialogue.now_s
        while dialogue.now_s - progress_s < dialogue.patience_s:
            if awaited not in batch:
                batch = range(awaited, min(awaited + self._window, last + 1))
                batch_s = dialogue.now_s
                self._send(batch)
            elif message is None and self._is_due(awaited):  # Amid messages, it may be the next.
                self._send(range(awaited, batch.stop))
            message = yield
            kind = self._hear(message, fed=range(first, last + 1))
            if message and kind in ITEM_REQUESTS and first <= message.seq <= last:
                if message.seq > awaited == batch.start:
                    dialogue.answered(batch_s, self._sent_s[awaited])
                # A lower request is a stray unless progress has stopped: then it began again.
                stalled = dialogue.now_s - progress_s > 2 * dialogue.retry_s
                if message.seq > awaited or (message.seq < awaited and stalled):
                    awaited, errors, progress_s = message.seq, 0, dialogue.now_s
            elif message and kind == "MISSION_ACK" and message.type not in _ECHOES:
                errors += 1
                if message.type == mavlink.MAV_MISSION_OPERATION_CANCELLED:
                    return None
                if last in batch:
                    return int(message.type)
                if errors >= _ERRORS:
                    return None
        if errors:
            return None
        raise RequestError("no answer to MISSION_ITEM_INT")

    def _read_once(self, missing: list[int]) -> Exchange[dict[int, Item] | None]:
        dialogue, stored = self._dialogue, {}
        first_s: dict[int, float] = {}
        last_s: dict[int, float] = {}
        message = None
        errors, progress_s = 0, dialogue.now_s
        while missing:
            if dialogue.now_s - progress_s >= dialogue.patience_s:
                raise RequestError("no answer to MISSION_REQUEST_INT")
            for seq in missing[: self._window]:
                if seq not in last_s or (
                    message is None and dialogue.now_s - last_s[seq] >= dialogue.retry_s
                ):
                    last_s[seq] = dialogue.now_s
                    first_s.setdefault(seq, dialogue.now_s)
                    request = mavlink.MAVLink_mission_request_int_message
                    dialogue.send(request(*dialogue.target, seq, self._kind))
            message = yield
            kind = self._hear(message)
            if message and kind == "MISSION_ITEM_INT" and message.seq in first_s:
                missing.remove(message.seq)
                dialogue.answered(first_s.pop(message.seq), last_s[message.seq])
                stored[message.seq] = Item.from_message(message)
                errors, progress_s = 0, dialogue.now_s
            elif message and kind == "MISSION_ACK" and message.type == mavlink.MAV_MISSION_ERROR:
                errors += 1
                if errors >= _ERRORS:
                    return None
        return stored

    def _hear(self, message: Message | None, fed: Container[int] = ()) -> str | None:
        """Serve a request or raise a refusal, and return the type of any message of ours.

        A late opening can start a transfer anew at any time, so requests are served here
        unless the item is being `fed` already.
        """
        if getattr(message, "mission_type", None) != self._kind or message is None:
            return None
        kind: str = message.get_type()
        if kind in ITEM_REQUESTS:
            if message.seq in self._items and message.seq not in fed and self._is_due(message.seq):
                self._send([message.seq])
        elif kind == "MISSION_ACK" and self._items and _refuses(message.type):
            raise RefusedError(self._kind, message.type)
        return kind

    def _is_due(self, seq: int) -> bool:
        return self._dialogue.now_s - self._sent_s.get(seq, -math.inf) >= self._dialogue.retry_s

    def _send(self, seqs: Iterable[int]) -> None:
        for seq in seqs:
            self._sent_s[seq] = self._dialogue.now_s
            self._dialogue.send(self._message(seq))

    def _message(self, seq: int) -> Message:
        return self._items[seq].to_message(self._dialogue.target, seq, self._kind)


def _refuses(result: int) -> bool:
    return bool(mavlink.MAV_MISSION_ERROR < result < mavlink.MAV_MISSION_INVALID_SEQUENCE)
