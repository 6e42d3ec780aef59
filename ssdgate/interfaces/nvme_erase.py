"""NVMe Format and Sanitize."""

from ssdgate.access.channel import Channel, failure
from ssdgate.access.waiting import counting_down, follow
from ssdgate.errors import DriveFailure, Frozen
from ssdgate.protocol.commands import NvmeCommand
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.protocol.nvme import logs as nvme_logs
from ssdgate.protocol.nvme.status import Status

_SECURITY_STATUSES = (Status.INVALID_FORMAT, Status.ACCESS_DENIED, Status.COMMAND_SEQUENCE_ERROR)
_LOCKED_AT_BOOT = (
    "The host's firmware may have locked it at boot: "
    "power-cycle the drive alone, or suspend and resume the host."
)


def format_namespace(channel: Channel, command: NvmeCommand) -> None:
    with counting_down(channel, "erase", None):
        reply = channel.send(command, channel.deadlines.erase, check=False)
    if reply.status in _SECURITY_STATUSES:
        # The format asked for is the current one, so it cannot be the format that is wrong.
        raise Frozen(f"the drive refused Format: {reply.words}. {_LOCKED_AT_BOOT}")
    if not reply.ok:
        raise failure(command, reply)


def sanitize_state(channel: Channel) -> str:
    page = channel.probe(nvme.get_log(nvme.Log.SANITIZE, nvme_logs.SANITIZE_LENGTH))
    with channel.watching():
        return nvme_logs.sanitize(page).state if page else "unknown"


def sanitize(channel: Channel, command: NvmeCommand, deadline_s: float) -> None:
    reply = channel.send(command, check=False)
    if reply.status == Status.ACCESS_DENIED:
        raise Frozen(f"the drive refused Sanitize: {reply.words}. {_LOCKED_AT_BOOT}")
    if not reply.ok:
        raise failure(command, reply)

    def progress() -> float | None:
        page = channel.send(nvme.get_log(nvme.Log.SANITIZE, nvme_logs.SANITIZE_LENGTH)).data
        with channel.watching():
            log = nvme_logs.sanitize(page)
        if log.state == "running":
            return log.progress
        if log.state == "failed":
            raise DriveFailure("the drive reports that the sanitize failed")
        # An earlier success stays in the log, so it must also name this command.
        if log.state != "done" or log.cdw10 != command.cdw10:
            raise DriveFailure(
                f"the drive accepted the sanitize, but its log says {log.state!r} of command {log.cdw10:#x}"
            )
        return None

    follow(channel, "sanitize", progress, deadline_s, channel.deadlines.erase_progress)
