"""The mission protocol, from the station's side.

An acknowledgement proves little: ArduCopter answers a repeated last item with an error
although it succeeded, and keeps whatever part of a broken upload arrived. So writing only
has to come to an end, and the read-back alone decides whether a section is aboard.
"""

from collections.abc import Mapping

from firmware_bridge.codec import Message, enum_name, mavlink
from firmware_bridge.dialogue import ATTEMPTS, Dialogue, Exchange
from firmware_bridge.errors import RequestError
from firmware_bridge.mission import HOME, Item, Section

# On a bad link the vehicle now and then gives up on a transfer; it is then begun again.
_TRANSFERS = 3

# ArduCopter asks in the legacy form, but takes the integer item as the answer.
_ITEM_REQUESTS = ("MISSION_REQUEST", "MISSION_REQUEST_INT")

# What a repeated message provokes while the transfer carries on.
_ECHOES = (mavlink.MAV_MISSION_INVALID_SEQUENCE, mavlink.MAV_MISSION_DENIED)

# What ends a transfer without saying anything against its items.
_ENDINGS = (
    mavlink.MAV_MISSION_ACCEPTED,
    mavlink.MAV_MISSION_ERROR,
    mavlink.MAV_MISSION_OPERATION_CANCELLED,
)


def upload(dialogue: Dialogue, section: Section) -> Exchange[None]:
    """Replace the whole mission. Never in flight, where items take effect as they arrive."""
    count = mavlink.MAVLink_mission_count_message(*dialogue.target, section.end_seq)
    yield from _write(dialogue, count, {0: HOME} | section.items)
    yield from _read_back(dialogue, section)


def append(dialogue: Dialogue, section: Section) -> Exchange[None]:
    """Write a section behind the present ones, leaving them untouched."""
    for seq, item in section.items.items():
        # A partial write can lengthen the mission by only one item.
        partial = mavlink.MAVLink_mission_write_partial_list_message(*dialogue.target, seq, seq)
        yield from _write(dialogue, partial, {seq: item})
    yield from _read_back(dialogue, section)


def _write(dialogue: Dialogue, opening: Message, items: Mapping[int, Item]) -> Exchange[None]:
    for _ in range(_TRANSFERS):
        if (yield from _transfer(dialogue, opening, items)):
            return
    raise RequestError("the vehicle keeps breaking off the transfer")


def _transfer(dialogue: Dialogue, opening: Message, items: Mapping[int, Item]) -> Exchange[bool]:
    """Send whichever item is asked for, and return whether the transfer ran to its end."""

    def is_request(message: Message) -> bool:
        return _is_mission(message, *_ITEM_REQUESTS) and message.seq in items

    def opens(message: Message) -> bool:
        # An ending heard before the first request is left over from the transfer before.
        return is_request(message) or (_is_verdict(message) and message.type not in _ENDINGS)

    reply, seq = (yield from dialogue.ask(opening, opens)), None
    for _ in range(ATTEMPTS * len(items)):
        if is_request(reply):
            seq = reply.seq
            item = items[seq].to_message(dialogue.target, seq)
            reply = yield from dialogue.ask(item, lambda m: is_request(m) or _is_verdict(m))
        elif reply.type in _ENDINGS:
            return bool(seq == max(items) and reply.type != mavlink.MAV_MISSION_OPERATION_CANCELLED)
        else:
            result = enum_name("MAV_MISSION_RESULT", reply.type)
            raise RequestError(f"the mission was refused with {result}")
    return False


def _read_back(dialogue: Dialogue, section: Section) -> Exchange[None]:
    listing = yield from dialogue.ask(
        mavlink.MAVLink_mission_request_list_message(*dialogue.target),
        lambda message: _is_mission(message, "MISSION_COUNT"),
    )
    # Any surplus lies behind the landing, where an abandoned append left it.
    if listing.count < section.end_seq:
        raise RequestError(f"the vehicle holds {listing.count} of {section.end_seq} items")
    for seq, item in section.items.items():
        stored = yield from _read_item(dialogue, seq)
        if not item.matches(stored):
            raise RequestError(f"item {seq} was sent as {item} and read back as {stored}")
    done = mavlink.MAVLink_mission_ack_message(*dialogue.target, mavlink.MAV_MISSION_ACCEPTED)
    dialogue.send(done)


def _read_item(dialogue: Dialogue, seq: int) -> Exchange[Item]:
    reply = yield from dialogue.ask(
        mavlink.MAVLink_mission_request_int_message(*dialogue.target, seq),
        lambda message: _is_mission(message, "MISSION_ITEM_INT") and message.seq == seq,
    )
    return Item.from_message(reply)


def _is_verdict(message: Message) -> bool:
    return _is_mission(message, "MISSION_ACK") and message.type not in _ECHOES


def _is_mission(message: Message, *types: str) -> bool:
    """Fences and rally points travel in the same messages, under another mission type."""
    return message.get_type() in types and message.mission_type == mavlink.MAV_MISSION_TYPE_MISSION
