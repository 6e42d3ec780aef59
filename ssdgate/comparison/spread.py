"""The spread of each metric over the drives of a lot, and its outliers."""

from ssdgate.record.lot import Lot
from ssdgate.record.model import RunRecord


def lot_of(record: RunRecord) -> Lot:
    return Lot()
