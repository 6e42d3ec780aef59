"""The temperature of a simulated drive, and its throttling at the limit that the host has set."""

import math

from ssdgate.backends.sim.active_faults import Faults
from ssdgate.backends.sim.counters import Counters

THERMAL_FEATURE = 0x10
LEAST_LIMIT_K, MOST_LIMIT_K = 273 + 30, 273 + 75
_IDLE_C, _BUSY_C, _THROTTLED_C = 35, 55, 48
_TIME_CONSTANT_S, _HYSTERESIS_C = 60, 2
_THROTTLED_SPEED = 0.4


class Heat:
    def __init__(self, faults: Faults) -> None:
        self._faults, self._celsius = faults, float(_IDLE_C)
        self._throttles = False

    @property
    def speed(self) -> float:
        return _THROTTLED_SPEED if self._throttles else 1

    def advance(self, seconds: float, busy: bool, limits: int, counters: Counters) -> None:
        """`limits` is the value of the feature: the light limit is in its upper half."""
        aim = _IDLE_C if not busy else _THROTTLED_C if self._throttles else _BUSY_C
        self._celsius = aim + (self._celsius - aim) * math.exp(-seconds / _TIME_CONSTANT_S)
        limit_c = (limits >> 16 or limits & 0xFFFF or math.inf) - 273
        if not self._throttles and self._celsius >= limit_c:
            self._throttles = True
            counters.throttle_events += 1
        elif self._celsius < limit_c - _HYSTERESIS_C and "throttle-sticks" not in self._faults:
            self._throttles = False
        counters.sensor_c = round(self._celsius)
