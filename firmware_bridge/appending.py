"""Lengthening ArduPilot's mission in flight, which takes a partial write for each item.

Waiting for every answer would take two round trips an item, with the aircraft slowed all the
while. So items are sent blind, which is harmless: the vehicle takes only the message that it
awaits, and the read-back finds whatever is missing.
"""

import math
from collections.abc import Mapping

from firmware_bridge.codec import Message, mavlink
from firmware_bridge.dialogue import RETRY_S, Dialogue, Exchange
from firmware_bridge.mission import Item
from firmware_bridge.transfer import ITEM_REQUESTS, WINDOW, Kind, Transfer

_PACES = 5  # Of a trickle, to each wait for an answer.


def append(dialogue: Dialogue, items: Mapping[int, Item]) -> Exchange[None]:
    """Write items behind ArduPilot's mission, leaving it untouched, and read them back."""
    transfer = _Append(dialogue, Kind.MISSION, items)
    if rest := (yield from transfer.rush()):
        yield from transfer.trickle(rest)
    # Any surplus lies behind the landing, where an abandoned append left it.
    _, stored = yield from transfer.read(items)
    if wrong := {
        s: item for s, item in items.items() if not (s in stored and item.matches(stored[s]))
    }:
        for seq in wrong:
            yield from transfer.write(_partial(dialogue, seq), seq, seq)
        yield from transfer.verify(wrong, max(wrong) + 1)


class _Append(Transfer):
    def rush(self) -> Exchange[list[int]]:
        """Send each item right behind its own partial write. Returns those left when that fails."""
        dialogue, seqs = self._dialogue, list(self._items)

        def accepts(message: Message) -> bool:
            return _accepts(self._hear(message, fed=seqs), message)

        for start in range(0, len(seqs), WINDOW):
            batch = seqs[start : start + WINDOW]
            for seq in batch:
                dialogue.send(_partial(dialogue, seq))
                self._send([seq])
            for _ in batch:
                if not (yield from dialogue.wait(accepts, max(dialogue.retry_s, RETRY_S))):
                    return seqs[start:]
        return []

    def trickle(self, seqs: list[int]) -> Exchange[None]:
        """The same for a link that loses or reorders: each message twice, and clear of the next.

        A request shows how far the vehicle has come. When none follows, it goes back to there.
        """
        dialogue = self._dialogue
        script = [each for seq in seqs for each in (_partial(dialogue, seq), self._message(seq))]
        heard = sent = 0  # Of the script.
        progress_s = lively_s = dialogue.now_s
        sent_s = -math.inf
        while heard < len(script) - 1 and dialogue.now_s - progress_s < dialogue.patience_s:
            message, pace_s = (yield), dialogue.retry_s / _PACES
            kind = self._hear(message, fed=seqs[heard // 2 :])
            if message and kind in ITEM_REQUESTS and message.seq in seqs:
                if (opened := 2 * seqs.index(message.seq) + 1) > heard:
                    heard, progress_s, lively_s = opened, dialogue.now_s, dialogue.now_s
                    if sent <= heard:  # The link is quicker than the pace.
                        sent = heard + 2
                        self._send_twice(script[heard:sent])
            elif _accepts(kind, message):
                lively_s = dialogue.now_s
            elif message is None and dialogue.now_s - sent_s >= pace_s:
                if sent > heard + 1 and dialogue.now_s - lively_s > dialogue.retry_s + 2 * pace_s:
                    sent, lively_s = heard, dialogue.now_s
                sent, sent_s = max(sent, heard) + 1, dialogue.now_s
                self._send_twice(script[sent - 1 : sent])
        self._send(seqs[-1:])

    def _send_twice(self, messages: list[Message]) -> None:
        for message in messages * 2:
            self._dialogue.send(message)


def _accepts(kind: str | None, message: Message) -> bool:
    return kind == "MISSION_ACK" and message.type == mavlink.MAV_MISSION_ACCEPTED


def _partial(dialogue: Dialogue, seq: int) -> Message:
    """Opens a write of one item, which is as much as one can lengthen a mission by."""
    return mavlink.MAVLink_mission_write_partial_list_message(*dialogue.target, seq, seq)
