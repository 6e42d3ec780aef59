"""Makes the simulated drive return garbage."""

import random
from dataclasses import replace

from ssdgate.backends.sim.backend import SimBackend

GARBAGE = {
    "random": lambda data: random.Random(len(data)).randbytes(len(data)),
    "ones": lambda data: b"\xff" * len(data),
    "short": lambda data: data[: len(data) // 2],
    "empty": lambda _: b"",
}


def spoil(patch, name: str, garbage: str) -> None:
    """From now on, the answer to the command of that name."""
    send, smartctl = SimBackend.send, SimBackend.smartctl

    def spoilt_send(self, command, timeout_s):
        reply = send(self, command, timeout_s)
        if command.name != name:
            return reply
        return replace(reply, ok=True, data=GARBAGE[garbage](reply.data.ljust(command.read_length, b"\0")))

    def spoilt_smartctl(self, timeout_s):
        return GARBAGE[garbage](smartctl(self, timeout_s).encode()).decode(errors="replace")

    if name == "smartctl":
        patch.setattr(SimBackend, "smartctl", spoilt_smartctl)
    else:
        patch.setattr(SimBackend, "send", spoilt_send)
