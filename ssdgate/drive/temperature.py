"""The temperature under a long workload."""

import random
from dataclasses import replace

from ssdgate.access.channel import Channel
from ssdgate.analysis.trace import MIN_STALL_S, Temperature, Trace
from ssdgate.errors import BenchError, DriveFailure
from ssdgate.protocol.ata import commands as ata
from ssdgate.protocol.ata import logs as ata_logs
from ssdgate.protocol.nvme import commands as nvme
from ssdgate.protocol.nvme import logs as nvme_logs


class Thermometer:
    """The samples come at uneven times, so that they cannot look like a recurring stall."""

    def __init__(self, channel: Channel, every_s: float | None, seed: int) -> None:
        self._channel, self._every_s, self._random = channel, every_s, random.Random(seed)
        self._due_s = (every_s or 0) / 2
        self._samples: list[Temperature] = []
        self._spans: list[tuple[float, float]] = []

    def _read(self) -> tuple[int | None, int | None]:
        channel = self._channel
        if channel.backend.address.interface == "sata":
            return ata_logs.temperature(channel.send(ata.smart_data()).data), None
        with channel.watching():
            log = nvme_logs.smart(channel.send(nvme.get_log(nvme.Log.SMART, nvme_logs.SMART_LENGTH)).data)
        before = channel.evidence.throttle_events_before
        events = None if before is None else max(0, log.throttle_transitions - before)
        return log.temperature_kelvin - 273 if log.temperature_kelvin else None, events

    def sample_if_due(self, started_s: float) -> None:
        now = self._channel.backend.now
        if not self._every_s or (at_s := now() - started_s) < self._due_s:
            return
        self._due_s = at_s + self._every_s * self._random.uniform(0.75, 1.25)
        try:
            self._samples.append(Temperature(round(at_s, 3), *self._read()))
        except (DriveFailure, BenchError):
            if self._channel.lost:
                raise
            self._every_s = None  # the health suite judges the log
        self._spans.append((at_s, now() - started_s))

    def added_to(self, trace: Trace) -> Trace:
        """A stall that began and ended with a sample is our doing. It is left out, with its seconds."""
        slack_s = MIN_STALL_S / 2
        ours = [
            stall
            for start_s, end_s in self._spans
            if end_s - start_s > slack_s
            for stall in trace.stalls
            if stall.start_s >= start_s - slack_s and stall.end_s <= end_s + slack_s
        ]
        return replace(
            trace,
            temperatures=list(self._samples),
            stalls=[stall for stall in trace.stalls if stall not in ours],
            idle_seconds=trace.idle_seconds.union(*(stall.seconds for stall in ours)),
        )
