"""`python -m ci.rigs.nvme_tcp SPEC...` serves simulated drives over NVMe/TCP, on the loopback interface."""

import argparse
import socket
import struct
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from functools import partial

from ci.rigs.fabric_controller import (
    CONTROLLER_ID,
    DO_NOT_RETRY,
    INVALID_FIELD,
    Completion,
    Controller,
    subsystem_name,
)
from ssdgate.backends.sim.parse import parse_spec
from ssdgate.errors import Refused
from ssdgate.protocol.commands import NvmeCommand

_HEADER = struct.Struct("<BBBBI")  # type, flags, header length, data offset, whole length
_IC_REQUEST, _IC_RESPONSE, _COMMAND, _RESPONSE, _H2C_DATA, _C2H_DATA, _R2T = 0, 1, 4, 5, 6, 7, 9
_LAST = 1 << 2
_MAX_H2C_BYTES = 2**20
_FABRICS, _PROPERTY_SET, _CONNECT, _PROPERTY_GET = 0x7F, 0, 1, 4
_INVALID_CONNECT_PARAMETERS = 0x182


def _pdu(kind: int, fields: bytes, data: bytes = b"") -> bytes:
    length = _HEADER.size + len(fields)
    header = _HEADER.pack(kind, (_LAST if data else 0), length, (length if data else 0), length + len(data))
    return header + fields + data


class Queue:
    """One connection. It has no digests, and no flow control of the submission queue."""

    def __init__(self, connection: socket.socket, controllers: Mapping[str, Controller]) -> None:
        self._connection, self._controllers = connection, controllers
        self._controller: Controller | None = None
        self._number = 0
        self._sending = threading.Lock()
        self._incomplete: dict[int, tuple[bytes, bytearray]] = {}
        """Commands whose data is still coming, by their identifier."""

    def serve(self) -> None:
        self._connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with self._connection, self._connection.makefile("rb") as stream, suppress(ConnectionError):
            while len(header := stream.read(_HEADER.size)) == _HEADER.size:
                kind, _, _, data_offset, length = _HEADER.unpack(header)
                pdu = header + stream.read(length - _HEADER.size)
                if len(pdu) < length:
                    return
                data = pdu[data_offset:] if data_offset else b""
                if kind == _IC_REQUEST:
                    self._send(_pdu(_IC_RESPONSE, struct.pack("<4xI112x", _MAX_H2C_BYTES)))
                elif kind == _COMMAND:
                    self._advance(pdu[8:72], bytearray(data))
                elif kind == _H2C_DATA:
                    entry, received = self._incomplete.pop(int.from_bytes(pdu[8:10], "little"))
                    self._advance(entry, received + data)
                else:
                    return

    def _advance(self, entry: bytes, payload: bytearray) -> None:
        opcode, identifier, nsid, length, *words = struct.unpack("<BxHI24xI4x6I", entry)
        writes = opcode & 1
        if writes and len(payload) < length:
            self._incomplete[identifier] = entry, payload
            if not payload:
                self._send(_pdu(_R2T, struct.pack("<HHII4x", identifier, identifier, 0, length)))
        elif opcode == _FABRICS or not self._controller:
            self._complete(identifier, self._fabrics(entry, bytes(payload)))
        else:
            fields = {f"cdw{number}": word for number, word in enumerate(words, 10)}
            fields |= {"payload": bytes(payload), "read_length": 0 if writes else length}
            command = NvmeCommand("over TCP", not self._number, opcode, nsid, **fields)
            self._controller.execute(command, partial(self._complete, identifier))

    def _fabrics(self, entry: bytes, payload: bytes) -> Completion:
        kind, number, offset, value = struct.unpack_from("<4xB37xHIQ", entry)
        if kind == _CONNECT:
            controller = self._controllers.get(payload[256:512].rstrip(b"\0").decode(errors="replace"))
            if not controller:
                return Completion(1 << 16 | 256, _INVALID_CONNECT_PARAMETERS | DO_NOT_RETRY)
            self._controller, self._number = controller, number
            controller.connect_queue(number)
            return Completion(CONTROLLER_ID)
        if self._controller and kind == _PROPERTY_GET:
            return self._controller.get_property(offset)
        if self._controller and kind == _PROPERTY_SET:
            return self._controller.set_property(offset, value)
        return Completion(0, INVALID_FIELD | DO_NOT_RETRY)

    def _complete(self, identifier: int, completion: Completion) -> None:
        result, status, data, due_s = completion
        pdus = _pdu(_C2H_DATA, struct.pack("<H2xII4x", identifier, 0, len(data)), data) if data else b""
        pdus += _pdu(_RESPONSE, struct.pack("<Q2xHHH", result, self._number, identifier, status << 1))
        wait_s = due_s - time.monotonic()
        if wait_s > 0 and not self._number:
            # Keep Alive and Property Get must get through meanwhile.
            threading.Timer(wait_s, self._send, [pdus]).start()
            return
        if wait_s > 0:
            time.sleep(wait_s)
        self._send(pdus)

    def _send(self, pdus: bytes) -> None:
        # At a reset the host closes its queues without waiting.
        with self._sending, suppress(OSError):
            self._connection.sendall(pdus)


def main() -> None:
    parser = argparse.ArgumentParser("python -m ci.rigs.nvme_tcp", description=__doc__)
    parser.add_argument("specs", nargs="+", metavar="SPEC", help="like sim:steady,capacity=64MB")
    parser.add_argument("--multipath", action="store_true", help="Linux then puts a multipath node in front")
    arguments = parser.parse_args()
    try:
        specs = [parse_spec(spec) for spec in arguments.specs]
    except Refused as refusal:
        parser.error(str(refusal))
    if any(spec.interface != "nvme" for spec in specs):
        parser.error("only an NVMe drive can be served. Leave out interface=sata.")
    controllers = {subsystem_name(spec): Controller(spec, multipath=arguments.multipath) for spec in specs}
    with socket.create_server(("127.0.0.1", 0)) as server, suppress(KeyboardInterrupt):
        address, port = server.getsockname()
        for name in controllers:
            print(f"nvme connect -t tcp -a {address} -s {port} --reconnect-delay 1 -n {name}", flush=True)
        while True:
            threading.Thread(target=Queue(server.accept()[0], controllers).serve, daemon=True).start()


if __name__ == "__main__":
    main()
