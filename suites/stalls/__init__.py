"""Stalls that averages hide. Each test guards against a bug that a review or a field report found."""

from ssdgate.extend import RateByLbaPlot, Suite

SUITE = Suite(
    "stalls",
    plans=[
        "smoke::test_recurring_stalls[sequential]",
        "nightly::test_recurring_stalls[random]",
        "nightly::test_flush_under_load",
        "nightly::test_io_during_a_large_trim[writes]",
        "release",
        "qualification",
    ],
    position=60,
    shaped_by=["consistency.min_drive_writes"],  # the length of the preconditioning
    plot=RateByLbaPlot("Write rate after TRIM", "fresh pass", "pass after TRIM", "stalls.min_restored_rate"),
)
