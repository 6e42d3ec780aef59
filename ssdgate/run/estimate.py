"""What a plan will write and how long it will take, for `--dry-run`. Real drives differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ssdgate.analysis.pts_method import BURST_S, IDLE_TIMES_S, MATRICES, Cell, Matrix
from ssdgate.analysis.steady import WINDOW
from ssdgate.drive.prepare import ROUND_SHARE, least_drive_writes
from ssdgate.policy.model import Policy

SEQUENTIAL_BYTES_PER_S = {"nvme": 1000e6, "sata": 500e6}
RANDOM_IOPS = 25_000
_RANDOM_BYTES_PER_S = RANDOM_IOPS * 4096
_ERASE_S, _SMALL_TEST_S, _SMALL_TEST_BYTES = 10, 2, 2**20
_UPDATE_S, _READ_BACK_S, _SELF_TEST_S = 20, 20, 120
_BYTES_BEFORE_A_CUT, _POWER_UP_S = 30e6, 20


@dataclass(frozen=True)
class Cost:
    written_bytes: float = 0
    seconds: float = 0

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.written_bytes + other.written_bytes, self.seconds + other.seconds)


class Estimator:
    def __init__(self, policy: Policy, capacity: int, interface: str) -> None:
        self._policy, self._capacity, self._rate = policy, capacity, SEQUENTIAL_BYTES_PER_S[interface]

    def _in_order(self, size: float) -> Cost:
        return Cost(size, size / self._rate)

    def _at_random(self, seconds: float, share: float = 1) -> Cost:
        return Cost(seconds * _RANDOM_BYTES_PER_S * share, seconds)

    def _stirring(self, drive_writes: float) -> Cost:
        return self._at_random(drive_writes * self._capacity / _RANDOM_BYTES_PER_S)

    def _preparation(self, wanted: str | None, state: str | None) -> Cost:
        if wanted in (None, "any") or wanted == state:
            return Cost()
        if (wanted, state) == ("steady", "disturbed"):
            return self._stirring(WINDOW * ROUND_SHARE)
        if (wanted, state) == ("filled", "part-filled"):
            return self._in_order(max(0, self._capacity - self._policy.stalls.duration * self._rate))
        cost = Cost(0, _ERASE_S) + self._in_order(self._capacity if wanted != "erased" else 0)
        return cost + self._stirring(least_drive_writes(self._policy) if wanted == "steady" else 0)

    def _consistency(self, spare: float) -> Cost:
        rules, span = self._policy.consistency, self._capacity * (1 - spare)
        opens_s = max(rules.steady_from, rules.min_drive_writes * span / _RANDOM_BYTES_PER_S)
        return self._in_order(span) + self._at_random(opens_s + rules.duration - rules.steady_from)

    def _stalls(self) -> dict[str, tuple[Cost, str | None]]:
        """Each with the state that it leaves."""
        rules, around_s = self._policy.stalls, self._policy.stalls.after_trim * 4 / 3
        passes = self._in_order(2 * self._capacity)
        return {
            "recurring_stalls[sequential]": (self._in_order(rules.duration * self._rate), "part-filled"),
            "recurring_stalls[random]": (self._at_random(rules.duration), "steady"),
            "recurring_stalls[mixed]": (self._at_random(rules.duration, 0.6), "steady"),
            "polling_under_load": (self._at_random(rules.duration), "steady"),
            "io_during_a_large_trim[writes]": (self._at_random(around_s), "disturbed"),
            "io_during_a_large_trim[reads]": (Cost(0, around_s), "disturbed"),
            "recovery_after_idle": (self._at_random(rules.duration / 2) + Cost(0, rules.idle), None),
            "first_io_after_idle": (Cost(0, sum(rules.idle_gaps)), "filled"),
            "file_copy_after_a_large_delete": (Cost(around_s * self._rate / 2, around_s), None),
            "whole_drive_trim": (self._at_random(rules.after_trim), None),
            "trim_restores_speed": (
                passes + self._at_random(rules.wear_down) + Cost(0, rules.after_trim),
                None,
            ),
        }

    def _pts_cell(self, cell: Cell, matrix: Matrix) -> Cost:
        seconds = self._policy.pts.cell_duration
        rate = min(self._rate, RANDOM_IOPS * cell.block_size) if matrix.random else self._rate
        return Cost(seconds * rate * (1 - cell.read_percent / 100), seconds)

    def _pts(self, test: str) -> Cost:
        """For a drive that is steady in its first five rounds."""
        rules = self._policy.pts
        if matrix := MATRICES.get(test):
            cells = (self._pts_cell(cell, matrix) for cell in rules.cells(test) * WINDOW)
            return sum(cells, self._in_order(rules.precondition * self._capacity))
        settling_s = self._stirring(1).seconds + (WINDOW - 1) * rules.round_interval + rules.cell_duration
        if test == "write_saturation":
            filling_s = self._stirring(rules.saturation_writes).seconds
            return self._at_random(min(settling_s, filling_s, rules.saturation_time))
        if test == "host_idle_recovery":
            bursts_s = 2 * len(IDLE_TIMES_S) * rules.idle_cycles * BURST_S
            return self._at_random(settling_s + bursts_s) + Cost(0, rules.idle_cycles * sum(IDLE_TIMES_S))
        in_order = self._in_order(2 * rules.cross_sequential * self._rate)
        return in_order + self._at_random(rules.cross_random, share=2)

    def _powerloss(self, test: str) -> Cost:
        rules = self._policy.powerloss
        cuts = rules.cuts if test == "cuts_during_writes" else min(rules.cuts, 3)
        return Cost(2 * rules.span + cuts * _BYTES_BEFORE_A_CUT, cuts * (rules.off_time + _POWER_UP_S))

    def _endurance(self) -> Cost:
        rules = self._policy.endurance
        amount = rules.bytes_to_write(self._capacity)
        if rules.workload == "random":
            return self._at_random(amount / _RANDOM_BYTES_PER_S) + Cost(0, self._capacity / self._rate)
        return self._in_order(amount) + Cost(0, self._capacity / self._rate)

    def _own(self, test_id: str) -> tuple[Cost | None, str | None]:
        suite, _, name = test_id.partition("::test_")
        if suite == "consistency":
            spare = float(name.rpartition("=")[2].rstrip("%]")) / 100
            return self._consistency(spare), None if spare else "disturbed"
        if suite == "stalls":
            return self._stalls()[name]
        if suite == "pts":
            return Cost(0, _ERASE_S) + self._pts(name.partition("[")[0]), None
        if suite == "powerloss":
            return self._powerloss(name), None
        if suite == "endurance":
            return self._endurance(), None
        if suite == "firmware":
            writing_s = 2 * self._policy.firmware.around_activation if "load" in name else 0
            return self._at_random(writing_s) + Cost(0, _UPDATE_S), None
        if suite not in ("integrity", "erase", "trim", "health"):
            return None, None
        if "verified" in name:
            size = min(self._policy.integrity.verify_size, self._capacity / 4)
            return self._in_order(size) + Cost(0, _READ_BACK_S), None
        if "overwrite]" in name:
            return Cost(0, self._capacity / self._rate), None
        seconds = _SELF_TEST_S if "self_test" in name else _ERASE_S if suite == "erase" else _SMALL_TEST_S
        return Cost(_SMALL_TEST_BYTES, seconds), None

    def of(self, tests: Sequence[tuple[str, str | None]]) -> Iterator[tuple[Cost, bool]]:
        """For each id and wanted state: the cost, and whether it covers more than the preparation."""
        state = None
        for test_id, wanted in tests:
            preparation = self._preparation(wanted, state)
            own, state = self._own(test_id)
            yield preparation + (own or Cost()), own is not None
