"""A simulated NVMe drive on the wall's clock, with what only a fabric needs: properties, queues, events."""

import math
import struct
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from ssdgate.backends.sim.device import Device
from ssdgate.backends.sim.nvme import controller as nvme_controller
from ssdgate.backends.sim.spec import Spec
from ssdgate.protocol.commands import NvmeCommand

CONTROLLER_ID = 1
BACKGROUND_SPEED = 20
"""A sanitize or a self-test runs this many times faster than the simulator says."""

_IN_CAPSULE_BYTES, _QUEUE_ENTRIES = 16 * 1024, 64
_IDENTIFY, _SET_FEATURES, _EVENT_REQUEST, _KEEP_ALIVE = 0x06, 0x09, 0x0C, 0x18
_QUEUES_FEATURE, _EVENTS_FEATURE = 0x07, 0x0B
_ACTIVATION_NOTICES = 1 << 9
_ACTIVATION_STARTING = 0x03_01_02  # the firmware slot log, the event, the type "notice"
_CAP, _VS, _CC, _CSTS = 0x00, 0x08, 0x14, 0x1C
_CAPABILITIES = 1 << 37 | 60 << 24 | 1 << 16 | _QUEUE_ENTRIES - 1  # NVM commands; ready within 30 s
_READY, _SHUT_DOWN, _PAUSED = 1, 2 << 2, 1 << 5
INVALID_FIELD, DO_NOT_RETRY = 0x02, 0x4000


class Completion(NamedTuple):
    result: int = 0
    status: int = 0
    data: bytes = b""
    due_s: float = 0.0
    """On the monotonic clock."""


Complete = Callable[[Completion], None]


def subsystem_name(spec: Spec) -> str:
    return f"nqn.2025-01.invalid.ssdgate:{spec.serial}"


class Controller:
    """It outlives its connections, so a reset keeps the drive's data."""

    def __init__(self, spec: Spec, *, multipath: bool = False) -> None:
        self._device, self._multipath = Device(spec), multipath
        self._lock = threading.Lock()
        self._wall_s = time.monotonic()
        """When the device's own time is reached. In the future while the device is busy."""
        self._configuration, self._started = 0, False
        self._ready_s = self._paused_until_s = 0.0
        self._has_io_queue = False
        self._send_event: Complete | None = None

    @contextmanager
    def _in_step(self) -> Iterator[Device]:
        with self._lock:
            device, now_s = self._device, time.monotonic()
            if now_s > self._wall_s:
                working = "running" in (device.sanitize_state, device.self_test.state(device.now_s))
                device.sleep((now_s - self._wall_s) * (BACKGROUND_SPEED if working else 1))
                self._wall_s = now_s
            began_s = device.now_s
            yield device
            self._wall_s += device.now_s - began_s

    def connect_queue(self, number: int) -> None:
        self._has_io_queue = bool(number)
        if not number:
            self._configuration, self._send_event = 0, None

    def get_property(self, offset: int) -> Completion:
        now_s = time.monotonic()
        status = _READY * (self._configuration & 1 and now_s >= self._ready_s)
        status |= (_SHUT_DOWN if self._configuration >> 14 & 3 else 0) | (
            _PAUSED if now_s < self._paused_until_s else 0
        )
        known = {_CAP: _CAPABILITIES, _VS: 0x2_00_00, _CC: self._configuration, _CSTS: status}
        return Completion(known[offset]) if offset in known else Completion(0, INVALID_FIELD | DO_NOT_RETRY)

    def set_property(self, offset: int, value: int) -> Completion:
        if offset != _CC:
            return Completion(0, INVALID_FIELD | DO_NOT_RETRY)
        if value & ~self._configuration & 1:
            if self._started:
                with self._in_step() as device:
                    device.reset()
            self._started, self._ready_s = True, math.inf if self._device.hung else self._wall_s
        self._configuration = value
        return Completion()

    def execute(self, command: NvmeCommand, complete: Complete) -> None:
        """An event request is completed later, and a hung drive completes nothing."""
        opcode, feature = command.opcode if command.admin else None, command.cdw10 & 0xFF
        if opcode == _EVENT_REQUEST:
            self._send_event = complete
        elif opcode == _KEEP_ALIVE:
            complete(Completion())
        elif (opcode, feature) == (_SET_FEATURES, _QUEUES_FEATURE) and not self._has_io_queue:
            complete(Completion(0))  # one I/O queue
        elif not self._device.hung:
            completion = self._simulate(command)
            if not self._device.hung:
                complete(completion)
        self._pass_on_event()

    def _simulate(self, command: NvmeCommand) -> Completion:
        with self._in_step() as device:
            activations, began_s = device.activations, self._wall_s
            reply = nvme_controller.answer(device, command)
            activated = device.activations > activations
        status = reply.status | DO_NOT_RETRY if reply.status else 0
        if activated:
            # The commit completes at once, so the host's next command meets the whole pause.
            self._paused_until_s = began_s + device.slot.activation_s
            if self._send_event and device.features.get(_EVENTS_FEATURE, 0) & _ACTIVATION_NOTICES:
                device.async_events.insert(0, _ACTIVATION_STARTING)
                self._pass_on_event()
            return Completion(reply.result, status)
        data = reply.data
        if reply.ok and command.admin and command.opcode == _IDENTIFY and len(data) == 4096:
            data = self._with_fabric_fields(command.cdw10 & 0xFF, data)
        return Completion(reply.result, status, data, self._wall_s)

    def _pass_on_event(self) -> None:
        with self._lock:
            if self._send_event and self._device.async_events:
                send, self._send_event = self._send_event, None
                send(Completion(self._device.async_events.pop(0)))

    def _with_fabric_fields(self, page_number: int, data: bytes) -> bytes:
        page = bytearray(data)
        if page_number == 0:
            page[30] |= self._multipath  # NMIC
        elif page_number == 1:
            page[76] |= self._multipath << 1  # CMIC
            struct.pack_into("<H", page, 78, CONTROLLER_ID)
            struct.pack_into("<H", page, 320, 10)  # KAS
            struct.pack_into("<H", page, 514, _QUEUE_ENTRIES)  # MAXCMD
            struct.pack_into("<I", page, 536, 1 << 20 | 1)  # SGLS
            struct.pack_into("256s", page, 768, subsystem_name(self._device.spec).encode())
            struct.pack_into("<II", page, 1792, 4 + _IN_CAPSULE_BYTES // 16, 1)  # IOCCSZ, IORCSZ
        return bytes(page)
