from ci.bench import analyze
from tests.ci.figures import number_after


def test_the_memory_of_analyze_does_not_grow_with_the_ios():
    """Its speed is not held here: on so short a log, that is the time to start Python."""
    _, memory, *_ = analyze.measure(small=True)
    assert number_after("peak MiB at 10 times the I/Os:", memory) < 1.5
