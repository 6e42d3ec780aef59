"""What each test writes and how long it takes, on a drive that is steady in its first five rounds."""

from ssdgate import Cost
from ssdgate.extend import AssumedDrive, steady

from .keys import Pts
from .method import BURST_S, IDLE_TIMES_S


def of_rounds(keys: Pts, drive: AssumedDrive, test: str) -> Cost:
    cost = drive.erase + drive.sequential_write(keys.precondition * drive.capacity)
    for cell in keys.cells(test) * steady.WINDOW:
        rate = min(drive.sequential_rate, drive.random_iops * cell.block_size)
        cost += Cost(keys.cell_duration * rate * (1 - cell.read_percent / 100), keys.cell_duration)
    return cost


def _settling_s(keys: Pts, drive: AssumedDrive) -> float:
    return drive.capacity / drive.random_rate + (steady.WINDOW - 1) * keys.round_interval + keys.cell_duration


def of_saturation(keys: Pts, drive: AssumedDrive) -> Cost:
    filling_s = keys.saturation_writes * drive.capacity / drive.random_rate
    return drive.erase + drive.random_write(min(_settling_s(keys, drive), filling_s, keys.saturation_time))


def of_idle_recovery(keys: Pts, drive: AssumedDrive) -> Cost:
    bursts_s = 2 * len(IDLE_TIMES_S) * keys.idle_cycles * BURST_S
    writing = drive.random_write(_settling_s(keys, drive) + bursts_s)
    return drive.erase + writing + Cost(seconds=keys.idle_cycles * sum(IDLE_TIMES_S))


def of_cross_stimulus(keys: Pts, drive: AssumedDrive) -> Cost:
    sequential = drive.sequential_write(2 * keys.cross_sequential * drive.sequential_rate)
    return drive.erase + sequential + drive.random_write(keys.cross_random, share=2)
