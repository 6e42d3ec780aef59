"""Each property runs briefly and seeded in CI, and at length as a `sweep`."""

import pytest
from hypothesis import HealthCheck, given, settings

from ssdgate import text

_QUICK, _LONG = 25, 1500


@pytest.fixture(
    params=[pytest.param(_QUICK, id="quick"), pytest.param(_LONG, id="long", marks=pytest.mark.sweep)]
)
def fuzz(request):
    """`@fuzz(STRATEGY, ...)` runs the function below it at once."""
    chosen = settings(
        max_examples=request.param,
        derandomize=request.param == _QUICK,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    return lambda *strategies: lambda holds: chosen(given(*strategies)(holds))()


@pytest.fixture(autouse=True)
def _no_warning_given_yet():
    text.warn.cache_clear()
