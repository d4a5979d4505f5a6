"""Exchanges with one autopilot, written as generators and run without I/O.

An exchange is a state machine whose state is its place in a function. It is resumed with
each message from the autopilot, and with None when only time has passed. It returns on
success and raises `RequestError` on failure. It must expect losses, duplicates and strays.
"""

import math
from collections.abc import Callable, Generator
from typing import TypeVar

from firmware_bridge.codec import Message, Send, enum_name, mavlink
from firmware_bridge.errors import RequestError

T = TypeVar("T")
Exchange = Generator[None, Message | None, T]

# Ten seconds in all, which outlasts the eight after which ArduCopter abandons a transfer.
RETRY_S = 0.5
ATTEMPTS = 20


class Dialogue:
    """An autopilot's address, the way to it, and the time as its owner last set it."""

    def __init__(self, sysid: int, send: Send) -> None:
        self.target: tuple[int, int] = (sysid, mavlink.MAV_COMP_ID_AUTOPILOT1)
        self.send = send
        self.now_s = -math.inf

    def wait(
        self, wanted: Callable[[Message], bool], timeout_s: float = math.inf
    ) -> Exchange[Message | None]:
        """Return the next wanted message, or None at the timeout."""
        deadline_s = self.now_s + timeout_s
        while self.now_s < deadline_s:
            message = yield
            if message is not None and wanted(message):
                return message
        return None

    def until(self, holds: Callable[[], bool], timeout_s: float = math.inf) -> Exchange[bool]:
        """Return whether a condition came to hold before the timeout."""
        deadline_s = self.now_s + timeout_s
        while not holds() and self.now_s < deadline_s:
            yield
        return holds()

    def ask(self, question: Message, answers: Callable[[Message], bool]) -> Exchange[Message]:
        """Repeat a question, which must be harmless to repeat, until it is answered."""
        for attempt in range(ATTEMPTS):
            if question.get_type() == "COMMAND_LONG":
                question.confirmation = attempt
            self.send(question)
            answer = yield from self.wait(answers, RETRY_S)
            if answer is not None:
                return answer
        raise RequestError(f"no answer to {question.get_type()}")

    def command(self, command: int, *params: float) -> Exchange[None]:
        """Have a command accepted. It must be harmless to repeat."""
        ack = yield from self.ask(
            self._command_long(command, params),
            lambda message: message.get_type() == "COMMAND_ACK" and message.command == command,
        )
        if ack.result != mavlink.MAV_RESULT_ACCEPTED:
            result = enum_name("MAV_RESULT", ack.result)
            raise RequestError(f"{enum_name('MAV_CMD', command)} was refused with {result}")

    def tell(self, command: int, *params: float) -> None:
        """Send a command once, for a caller that judges the outcome by telemetry."""
        self.send(self._command_long(command, params))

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
