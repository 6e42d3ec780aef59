"""A small case of each benchmark that needs no guest."""

from ci.bench import simulator


def test_simulator():
    (line,) = simulator.measure(small=True)
    assert line.startswith("consistency --drive sim:steady: ")
