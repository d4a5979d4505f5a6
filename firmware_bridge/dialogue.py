"""Exchanges with one autopilot, written as generators and run without I/O.

An exchange is a state machine whose state is its place in a function. It is resumed with
each message from the autopilot, and with None when only time has passed. It returns on
success and raises `RequestError` on failure. It must expect losses, duplicates and strays.
"""

import math
import statistics
from collections import deque
from collections.abc import Callable, Generator
from copy import copy
from typing import TypeVar

from firmware_bridge.codec import Message, Send, enum_name, mavlink
from firmware_bridge.errors import RequestError

T = TypeVar("T")
Exchange = Generator[None, Message | None, T]

# Ten seconds in all, which outlasts the eight after which ArduCopter abandons a transfer.
RETRY_S = 0.5
ATTEMPTS = 20
PATIENCE_S = ATTEMPTS * RETRY_S

# Nothing that takes control of a vehicle is sent on a report older than this.
FRESH_S = 1.5

_QUICKEST_RETRY_S, _SLOWEST_RETRY_S = 0.1, 3.0
_ROUND_TRIPS_KEPT = 8
_DOUBTS = 6


class Dialogue:
    """An autopilot's address, the way to it, and the time as its owner last set it."""

    def __init__(self, sysid: int, send: Send) -> None:
        self.target: tuple[int, int] = (sysid, mavlink.MAV_COMP_ID_AUTOPILOT1)
        self.send = send
        self.now_s = -math.inf
        self.px4 = False  # As its heartbeat says.
        self.retry_s = RETRY_S  # A little over the link's round trip, once that is known.
        self._round_trips_s: deque[float] = deque(maxlen=_ROUND_TRIPS_KEPT)
        self._limits_s: deque[float] = deque(maxlen=_DOUBTS)

    @property
    def patience_s(self) -> float:
        """How long to go on without an answer."""
        return max(ATTEMPTS * self.retry_s, PATIENCE_S)

    def answered(self, first_asked_s: float, last_asked_s: float) -> None:
        """Learn the round trip from an answer.

        An answer to something repeated gives only an upper limit. Several in a row, though,
        mean that the link has become slower than the repeats.
        """
        if first_asked_s == last_asked_s:
            self._round_trips_s.append(self.now_s - first_asked_s)
            self._limits_s.clear()
            retry_s = 1.5 * statistics.median_low(self._round_trips_s)
        else:
            self._limits_s.append(self.now_s - first_asked_s)
            if len(self._limits_s) < (_DOUBTS if self._round_trips_s else 2):
                return
            retry_s = 1.1 * min(self._limits_s)
        self.retry_s = min(max(retry_s, _QUICKEST_RETRY_S), _SLOWEST_RETRY_S)

    def wait(
        self, wanted: Callable[[Message], bool], timeout_s: float = math.inf
    ) -> Exchange[Message | None]:
        """Return the next wanted message, or None once all that came in time has been read."""
        deadline_s = self.now_s + timeout_s
        while True:
            message = yield
            if self.now_s >= deadline_s if message is None else wanted(message):
                return message

    def until(self, holds: Callable[[], bool], timeout_s: float = math.inf) -> Exchange[bool]:
        """Return whether a condition came to hold before the timeout."""
        deadline_s = self.now_s + timeout_s
        while not holds() and self.now_s < deadline_s:
            yield
        return holds()

    def ask(self, question: Message, answers: Callable[[Message], bool]) -> Exchange[Message]:
        """Repeat a question, which must be harmless to repeat, until it is answered."""
        asked_s = self.now_s
        commands = question.get_type().startswith("COMMAND_")
        while self.now_s - asked_s < self.patience_s:
            self.send(question)
            sent_s = self.now_s
            # An autopilot may take a moment over a command, and carries out each repeat.
            answer = yield from self.wait(answers, max(self.retry_s, RETRY_S * commands))
            if answer is not None:
                self.answered(asked_s, sent_s)
                return answer
            if question.get_type() == "COMMAND_LONG":
                question = copy(question)
                question.confirmation += 1
        raise RequestError(f"no answer to {question.get_type()}")

    def request(self, message_id: int) -> Exchange[Message]:
        """Have the vehicle send one message of a kind."""
        question = self._command_long(mavlink.MAV_CMD_REQUEST_MESSAGE, (message_id,))
        return (yield from self.ask(question, lambda message: message.get_msgId() == message_id))

    def command(self, command: int, *params: float) -> Exchange[None]:
        """Have a command accepted. It must be harmless to repeat."""
        yield from self._have_accepted(self._command_long(command, params))

    def command_int(self, command: int, frame: int, *params: float) -> Exchange[None]:
        """The same for a command with a place: four parameters, degrees times 1e7, a height."""
        message = mavlink.MAVLink_command_int_message(*self.target, frame, command, 0, 0, *params)
        yield from self._have_accepted(message)

    def tell(self, command: int, *params: float) -> None:
        """Send a command once, for a caller that judges the outcome by telemetry."""
        self.send(self._command_long(command, params))

    def _have_accepted(self, command: Message) -> Exchange[None]:
        ack = yield from self.ask(
            command,
            lambda message: (
                message.get_type() == "COMMAND_ACK"
                and message.command == command.command
                and message.result != mavlink.MAV_RESULT_IN_PROGRESS
            ),
        )
        if ack.result != mavlink.MAV_RESULT_ACCEPTED:
            result = enum_name("MAV_RESULT", ack.result)
            raise RequestError(f"{enum_name('MAV_CMD', ack.command)} was refused with {result}")

    def _command_long(self, command: int, params: tuple[float, ...]) -> Message:
        unused = (0.0,) * (7 - len(params))
        return mavlink.MAVLink_command_long_message(*self.target, command, 0, *params, *unused)


def guarded(exchange: Exchange[None], check: Callable[[], None]) -> Exchange[None]:
    """Run an exchange, calling `check`, which raises to abandon it, before each of its steps."""
    message = None
    while True:
        check()
        try:
            exchange.send(message)
        except StopIteration:
            return
        message = yield
