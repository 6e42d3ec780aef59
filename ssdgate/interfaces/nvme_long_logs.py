"""The NVMe logs whose header gives their length."""

from dataclasses import replace

from ssdgate.access.channel import Channel
from ssdgate.protocol.commands import NvmeCommand, number
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.protocol.nvme import logs as nvme_logs
from ssdgate.protocol.nvme.commands import Log

_HEADER = 512
_LONGEST = 32 * 2**20
_CREATE, _RELEASE = 1, 2
_RETAIN_EVENT = 1 << 15
_HAS_DATA = 382


def _read(log: Log, length: int, offset: int = 0) -> NvmeCommand:
    """A vendor's tool must still find the controller's capture afterwards."""
    command = nvme.get_log(log, length, offset=offset)
    return (
        replace(command, cdw10=command.cdw10 | _RETAIN_EVENT) if log == Log.CONTROLLER_TELEMETRY else command
    )


def _with_rest(channel: Channel, log: Log, header: bytes, length: int, most: int) -> bytes:
    starts = range(_HEADER, length, most)
    return header + b"".join(channel.send(_read(log, min(most, length - at), at)).data for at in starts)


def telemetry(channel: Channel, log: Log, *, area: int, most: int) -> bytes:
    """The host's capture is made afresh. Where the controller has made none, there is only the header."""
    by_host = log == Log.TELEMETRY
    header = channel.send(
        nvme.get_log(log, _HEADER, specific=_CREATE) if by_host else _read(log, _HEADER)
    ).data
    with channel.watching():
        length = nvme_logs.telemetry_length(header, area) if by_host or header[_HAS_DATA] else 0
    return _with_rest(channel, log, header, length, most)


def persistent_events(channel: Channel, most: int) -> bytes:
    log = Log.PERSISTENT_EVENTS
    release = nvme.get_log(log, _HEADER, specific=_RELEASE)
    channel.send(release, check=False)  # a context that another tool has left would bar a new one
    header = channel.send(nvme.get_log(log, _HEADER, specific=_CREATE)).data
    length = min(number(header, 8, 8), _LONGEST)
    whole = _with_rest(channel, log, header, length + -length % 4, most)
    channel.send(release, check=False)
    return whole
