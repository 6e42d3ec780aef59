"""Records what nvme-cli, hdparm and smartctl send, as the expected bytes of the protocol tests.

Run `python -m ci.record_tool_commands`. The tools run only in the guest, whose drives may refuse a command.
"""

import json
import re
import struct
from collections.abc import Iterator
from pathlib import Path

from ci.guest import Guest, GuestError, Nvme, Sata
from ssdgate.protocol.ata.security import PASSWORD

RECORD = Path(__file__).parents[1] / "tests" / "protocol" / "tool_commands.json"

# The opcode tells the wanted command from the tool's probes.
_NVME_ADMIN = {
    "sanitize block": (0x84, "sanitize --sanact=2"),
    "sanitize overwrite": (0x84, "sanitize --sanact=3 --owpass=1"),
    "sanitize crypto": (0x84, "sanitize --sanact=4"),
    "short self-test": (0x14, "device-self-test --namespace-id=1 --self-test-code=1"),
    "extended self-test": (0x14, "device-self-test --namespace-id=1 --self-test-code=2"),
    "sanitize log": (0x02, "sanitize-log"),
    "self-test log": (0x02, "self-test-log"),
    "telemetry header": (0x02, "telemetry-log --host-generate=1 --output-file=/tmp/telemetry"),
    "telemetry data": (0x02, "get-log --log-id=7 --log-len=4096 --lpo=4294967808 --namespace-id=0xffffffff"),
    "error log": (0x02, "error-log --log-entries=1"),
    "firmware slot log": (0x02, "fw-log"),
    "OCP log": (0x02, "ocp smart-add-log"),
    "format user data": (0x80, "format --namespace-id=1 --ses=1 --force"),
    "format crypto": (0x80, "format --namespace-id=1 --ses=2 --force"),
    "get write cache": (0x0A, "get-feature --feature-id=6 --namespace-id=0"),
    "write cache off": (0x09, "set-feature --feature-id=6 --value=0 --namespace-id=0"),
    "write cache on": (0x09, "set-feature --feature-id=6 --value=1 --namespace-id=0"),
}
_RANGE = "--start-block=21474836487 --block-count=7"
_NVME_IO = {
    "write zeroes": (0x08, f"write-zeroes {_RANGE}"),
    "write zeroes, deallocate": (0x08, f"write-zeroes {_RANGE} --deac"),
    "write FUA": (0x01, f"write {_RANGE} --data-size=4096 --data=/dev/zero --force-unit-access"),
    "read FUA": (0x02, f"read {_RANGE} --data-size=4096 --data=/dev/null --force-unit-access"),
    "trim": (0x09, "dsm --ad --slbs=0,16 --blocks=8,8"),
}
_HDPARM, _SMARTCTL = "hdparm --verbose", "smartctl -r ataioctl,1 -r scsiioctl,1"
# The command register, and for SMART the feature.
_ATA = {
    "set password": (0xF1, None, f"{_HDPARM} --security-set-pass {PASSWORD}"),
    "erase prepare": (0xF3, None, f"{_HDPARM} --security-erase {PASSWORD}"),
    "erase": (0xF4, None, f"{_HDPARM} --security-erase {PASSWORD}"),
    "enhanced erase": (0xF4, None, f"{_HDPARM} --security-erase-enhanced {PASSWORD}"),
    "unlock": (0xF2, None, f"{_HDPARM} --security-unlock {PASSWORD}"),
    "disable password": (0xF6, None, f"{_HDPARM} --security-disable {PASSWORD}"),
    "write cache off": (0xEF, None, f"{_HDPARM} -W0"),
    "write cache on": (0xEF, None, f"{_HDPARM} -W1"),
    "trim": (0x06, None, f"{_HDPARM} --please-destroy-my-drive --trim-sector-ranges 7:8 65536:65535"),
    "short self-test": (0xB0, 0xD4, f"{_SMARTCTL} -t short"),
    "extended self-test": (0xB0, 0xD4, f"{_SMARTCTL} -t long"),
    "SMART data": (0xB0, 0xD0, f"{_SMARTCTL} -A"),
    "SMART error log": (0xB0, 0xD5, f"{_SMARTCTL} -l error"),
}

_TRACING = "/sys/kernel/tracing"
_EVENT = f"{_TRACING}/events/nvme/nvme_setup_cmd"
_TRACE_PAGE, _LONGEST_PLAIN_EVENT = 4096, 28
_ATA_SENT = re.compile(
    r"(?:outgoing cdb|ata pass-through\(16\)):((?: +[0-9a-f]{2}){16})"
    r"(?:\s+outgoing_data:((?: +[0-9a-f]{2})+))?"
)


def _must(guest: Guest, command: str) -> str:
    done = guest.run(command)
    if done.returncode:
        raise GuestError(f"`{command}` exited {done.returncode}:\n{done.output}")
    return done.output


def _events(trace: bytes) -> Iterator[bytes]:
    """From the binary trace: the text trace decodes some commands, and drops bits of them."""
    for page in range(0, len(trace), _TRACE_PAGE):
        at = page + 16
        end = at + struct.unpack_from("<H", trace, page + 8)[0]
        while at < end:
            words = trace[at] & 0x1F
            if 0 < words <= _LONGEST_PLAIN_EVENT:
                yield trace[at + 4 : at + 4 + 4 * words]
                at += 4 + 4 * words
            else:
                at += 8  # a time stamp


def _record_nvme(guest: Guest, node: str) -> Iterator[tuple[str, dict[str, object]]]:
    _must(guest, f"mount -t tracefs none {_TRACING} && echo 1 > {_EVENT}/enable")
    fields = re.findall(r"(\w+)(?:\[\w+\])?;\s+offset:(\d+)", _must(guest, f"cat {_EVENT}/format"))
    offset = {name: int(at) for name, at in fields}
    for name, (opcode, words) in (_NVME_ADMIN | _NVME_IO).items():
        admin, line = name in _NVME_ADMIN, f"nvme {words} {node}"
        dump = f"dd if={_TRACING}/per_cpu/cpu0/trace_pipe_raw of=trace bs={_TRACE_PAGE} iflag=nonblock"
        output = guest.run(f": > {_TRACING}/trace; {line}; {dump}").output
        for event in _events((guest.shared / "trace").read_bytes()):
            (queue,) = struct.unpack_from("<i", event, offset["qid"])
            if (queue == 0, event[offset["opcode"]]) == (admin, opcode):
                break
        else:
            raise GuestError(f"`{line}` sent no command {opcode:#04x}:\n{output}")
        sent = {
            "line": line,
            "admin": queue == 0,
            "opcode": event[offset["opcode"]],
            "nsid": struct.unpack_from("<I", event, offset["nsid"])[0],
            "cdw10_to_15": " ".join(f"{w:08x}" for w in struct.unpack_from("<6I", event, offset["cdw10"])),
        }
        yield name, sent


def _record_ata(guest: Guest, node: str) -> Iterator[tuple[str, dict[str, object]]]:
    for name, (command, feature, words) in _ATA.items():
        line = f"{words} {node}"
        output = guest.run(line).output
        every = [tuple(map(bytes.fromhex, found)) for found in _ATA_SENT.findall(output)]
        wanted = [(cdb, data) for cdb, data in every if cdb[14] == command and feature in (None, cdb[4])]
        if not wanted:
            raise GuestError(f"`{line}` sent no command {command:#04x}:\n{output}")
        cdb, data = wanted[-1]  # smartctl reads the log directory before the log
        sent = {
            "line": line,
            "cdb": cdb.hex(" "),
            "payload_length": len(data),
            "payload_before_zeroes": data.rstrip(b"\0").hex(" "),
        }
        yield name, sent


def main() -> None:
    nvme, sata = Nvme("GUESTNVME"), Sata("GUESTSATA")
    with Guest([nvme, sata]) as guest:
        versions = {"nvme": "nvme version", "hdparm": "hdparm -V", "smartctl": "smartctl -V"}
        record = {
            "versions": {
                tool: _must(guest, line).split("[")[0].splitlines()[0].strip()
                for tool, line in versions.items()
            },
            "ata": dict(_record_ata(guest, guest.node(sata))),
            "nvme": dict(_record_nvme(guest, guest.node(nvme))),
        }
    RECORD.write_text(json.dumps(record, indent=2) + "\n")


if __name__ == "__main__":
    main()
