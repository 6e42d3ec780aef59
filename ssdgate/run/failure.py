"""What is kept of a drive at the first failure of a test, for a firmware engineer."""

import csv
import io
import json
from collections.abc import Iterable

from ssdgate.access.evidence import Evidence
from ssdgate.analysis.mismatch import Mismatch
from ssdgate.bench import commands
from ssdgate.errors import BenchError, DriveFailure
from ssdgate.run.open_drive import OpenDrive

FOLDER = "failure"
_MOST_BYTES = 64 * 2**20


class FailureEvidence:
    def __init__(self, opened: OpenDrive, evidence: Evidence, test_id: str) -> None:
        self._opened, self._evidence, self._test_id = opened, evidence, test_id
        self._kept = False
        self._wrong: list[tuple[str, Mismatch]] = []

    def keep_drive_state(self) -> None:
        """Once for each test. It only reads, and no error of its own changes the test's outcome."""
        channel, evidence = self._opened.channel, self._evidence
        if self._kept or not evidence.folder:
            return
        self._kept, backend = True, channel.backend
        missing: dict[str, str] = {}
        state = {
            "utc": evidence.utc(backend.now()),
            "host": getattr(backend, "state", dict)(),
            "missing": missing,
        }
        commands_before = evidence.commands
        try:
            self._keep_pages(missing)
            evidence.keep(f"{FOLDER}/state.json", json.dumps(state, indent=1).encode())
            self._run_on_failure()
        except (BenchError, OSError) as error:
            evidence.note(f"Not all evidence of the failure was kept: {error}")
        evidence.commands = commands_before

    def _keep_pages(self, missing: dict[str, str]) -> None:
        channel = self._opened.channel
        lost_before = channel.lost
        for name, read in self._opened.debug_pages():
            try:
                self._evidence.keep(f"{FOLDER}/{name}", read())
            except (DriveFailure, BenchError) as error:
                missing[name] = str(error)
        if channel.lost is not lost_before:
            self._evidence.note("The drive was lost while the evidence of the failure was read from it.")

    def _run_on_failure(self) -> None:
        assert self._evidence.folder
        address, folder = self._opened.channel.backend.address, self._evidence.folder / FOLDER
        if command := self._opened.on_failure:
            variables = {
                "SSDGATE_SERIAL": address.serial,
                "SSDGATE_NODE": address.node,
                "SSDGATE_TEST": self._test_id,
                "SSDGATE_EVIDENCE": str(folder.absolute()),
            }
            self.keep_wrong_data()
            with (folder / "on-failure.log").open("w+b") as output:
                commands.run(command, variables, self._opened.policy.deadlines.on_failure, output)

    def add_wrong_data(self, check: str, problems: Iterable[object]) -> None:
        self._wrong += ((check, each) for each in problems if isinstance(each, Mismatch))

    def keep_wrong_data(self) -> None:
        """Every LBA, and the first 64 MiB of their blocks."""
        if not self._wrong:
            return
        read, expected = bytearray(), bytearray()
        table = csv.writer(text := io.StringIO(), lineterminator="\n")
        table.writerow(("lba", "kind", "detail", "check", "offset_in_files", "expected_is_known"))
        for check, wrong in self._wrong:
            kept = bool(wrong.found) and len(read) < _MOST_BYTES
            known = int(kept and bool(wrong.expected))
            table.writerow((wrong.lba, wrong.kind, wrong.detail, check, len(read) if kept else "", known))
            if kept:
                read += wrong.found
                expected += wrong.expected.ljust(len(wrong.found), b"\0")
        self._evidence.keep(f"{FOLDER}/wrong-data.csv", text.getvalue().encode(errors="backslashreplace"))
        self._evidence.keep(f"{FOLDER}/as-read.bin", bytes(read))
        self._evidence.keep(f"{FOLDER}/as-expected.bin", bytes(expected))
