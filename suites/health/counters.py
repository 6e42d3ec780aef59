"""Whether a SMART counter moves by the bytes that were sent."""

from ssdgate import BenchError, Drive, Workload, show
from ssdgate.extend import bytes_counted

_ROUNDS = 3


def _counter(drive: Drive, name: str) -> int:
    value: int | None = getattr(drive.health(), name)
    if value is None:
        raise BenchError(f"SMART no longer gives {name}")
    return value


def counter_error(drive: Drive, name: str, workload: Workload, unit: int, lag_s: float) -> tuple[float, str]:
    """By what share of the bytes sent the counter is off, beyond its unit; and that in words.

    A counter that lags may still be taking in earlier I/O, or a power cut, and then gets another round.
    """
    interface = drive.identity.interface
    for _ in range(_ROUNDS):
        before, trace = _counter(drive, name), drive.run(workload, judged=False)
        sent, give_up, pause_s = trace.read_bytes + trace.written_bytes, drive.now() + lag_s, 1.0
        while (moved := bytes_counted(interface, before, _counter(drive, name), sent)) < sent - unit:
            if drive.now() >= give_up:
                break
            drive.sleep(min(pause_s, max(0, give_up - drive.now())))
            pause_s = min(2 * pause_s, 30)
        if 0 <= moved <= sent + unit:
            break
    error = max(0, abs(moved - sent) - unit) / sent if moved else 1
    return error, f"It moved by {show(moved, 'B')} for {show(sent, 'B')} sent."
