"""The SLC cache: its size, the rate in it and after it, and its recovery in idle time."""

from ssdgate.extend import Keys, RateLimit, ShareLimit, Suite, TestResult, Time, key


class Slc(Keys):
    """The fast write cache of client drives. A drive without one passes."""

    idle: Time = key("5 min", "in which the cache must recover", shapes_workload=True, shortens=True)
    min_recovered: ShareLimit = key("5 %", "of the cache's size after an erase, on a drive that is half full")
    min_rate: RateLimit = key("10 MB/s", "of sequential writes after the cache")


def _remarks(test: TestResult) -> list[str]:
    return [f"SLC: {note}" for note in test.notes if "cache" in note]


SUITE = Suite("slc", keys=Slc, plans=["release", "qualification"], position=45, remarks=_remarks)
