"""One SITL process, in a folder of its own, with two lines to it.

The *console* is its first serial port, on its standard input and output. It carries the true
state, and is the brake: SITL waits whenever that port's output is left unread. The *radio*
is its second port, which calls a loopback port that the kernel chose. So no port can clash,
and SITL ends by itself when its parent does, however that ends.
"""

import json
import socket
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from firmware_bridge.errors import SitlError
from firmware_bridge.sim.airframe import Airframe
from firmware_bridge.sitl import build

_SPEEDUP = 1000  # as fast as it is let
_SPARE_PORTS = (2, 5, 6, 7, 8)  # these would listen on TCP; 3 and 4 are the GPS receivers
_PATIENCE_S = 30.0
_CHUNK = 65536
_LAST_WORDS = 400


class SitlProcess:
    def __init__(
        self, binary: Path, sysid: int, airframe: Airframe, lat: float, lon: float, alt_m: float
    ) -> None:
        self.sysid, self._binary, self._model = sysid, binary, build.model_name(airframe)
        self._running = ExitStack()
        with ExitStack() as stack:
            self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory("", "roost-sitl-")))
            stack.enter_context(self._running)
            (self._folder / "frame.json").write_text(json.dumps(build.frame(airframe)))
            lines = (f"{name} {value:g}\n" for name, value in build.parameters(airframe).items())
            (self._folder / "roost.parm").write_text("".join(lines))
            self.restart(lat, lon, alt_m)
            self.close = stack.pop_all().close

    def restart(self, lat: float, lon: float, alt_m: float) -> None:
        """Switch on at a place. What the autopilot has stored is kept."""
        self._running.close()
        keep = self._running.enter_context
        self._said, self._calls = b"", False
        self._radio = keep(socket.socket(socket.AF_INET, socket.SOCK_DGRAM))
        self._radio.bind(("127.0.0.1", 0))
        self._radio.setblocking(False)
        self._console, theirs = map(keep, socket.socketpair())
        self._console.settimeout(_PATIENCE_S)
        options = {
            "--model": f"{self._model}:frame.json",
            "--defaults": "roost.parm",
            "--home": f"{lat:.7f},{lon:.7f},{alt_m:.2f},0",
            "--sysid": self.sysid,
            "--speedup": _SPEEDUP,
            "--rc-in-port": 0,
            "--serial1": f"udpclient:127.0.0.1:{self._radio.getsockname()[1]}",
            **{f"--serial{port}": "none" for port in _SPARE_PORTS},
        }
        try:
            process = subprocess.Popen(
                [str(self._binary.absolute()), "--console"]
                + [str(word) for option in options.items() for word in option],
                cwd=self._folder,
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.STDOUT,
                start_new_session=True,  # Ctrl-C is for us to handle
            )
        except OSError as error:
            raise self.failure(f"cannot be run ({error.strerror})") from error
        self._running.callback(keep(process).kill)
        theirs.close()

    def read_console(self) -> bytes:
        """Wait for output, in which SITL's printed text is mixed with the frames."""
        try:
            data = self._console.recv(_CHUNK)
        except TimeoutError:
            raise self.failure(f"has been silent for {_PATIENCE_S:.0f} s") from None
        except ConnectionError:
            data = b""
        if not data:
            raise self.failure("stopped")
        self._said = (self._said + data)[-_LAST_WORDS:]
        return data

    def write_console(self, data: bytes) -> None:
        with suppress(OSError):  # the next read will tell why
            self._console.sendall(data)

    def read_radio(self) -> bytes:
        data = b""
        with suppress(BlockingIOError, ConnectionError):
            while True:
                frame, peer = self._radio.recvfrom(_CHUNK)
                data += frame
                if not self._calls:
                    self._radio.connect(peer)
                    self._calls = True
        return data

    def write_radio(self, frame: bytes) -> None:
        with suppress(OSError):  # until it has called, there is nobody to hear
            self._radio.send(frame)

    def failure(self, what: str) -> SitlError:
        lines = self._said.decode(errors="replace").strip().splitlines()
        last = lines[-1] if lines and lines[-1].isprintable() else ""
        said = f", saying {last!r}" if last else ""
        return SitlError(f"{self._binary} {what}{said}; give an ArduCopter 4.6 SITL binary")
