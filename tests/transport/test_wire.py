"""What carries a command to the I/O process, and its data to the kernel."""

import ctypes
import os
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from ssdgate.backends.linux.rpc import Wire
from ssdgate.backends.linux.transports.base import Buffer
from ssdgate.protocol.commands import NvmeCommand


def test_messages_of_any_size_arrive_whole_and_in_order():
    messages, received = [1, os.urandom(3 * 2**20), None, "last"], []
    near, far = socket.socketpair()
    with near, far, ThreadPoolExecutor(1) as sender:
        sender.map(Wire(near.fileno()).send, messages)
        sender.submit(near.shutdown, socket.SHUT_WR)
        wire = Wire(far.fileno())
        with pytest.raises(EOFError):
            while True:
                received += wire.receive()
    assert received == messages


def test_a_read_that_moves_nothing_returns_neither_earlier_data_nor_zeroes():
    buffer, payload = Buffer(), os.urandom(2**17)
    assert ctypes.string_at(*buffer.load(NvmeCommand("write", False, 1, payload=payload))) == payload
    read = NvmeCommand("read", False, 2, read_length=8192)
    buffer.load(read)
    left = buffer.received(read)
    assert left[:512] not in (payload[:512], bytes(512)) and buffer.ends_unwritten(read)
    log = NvmeCommand("log", True, 2, read_length=8192)
    buffer.load(log)
    assert buffer.received(log) == bytes(8192)
    assert buffer.load(NvmeCommand("flush", False, 0)) == (0, 0)
