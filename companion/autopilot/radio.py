"""The safety pilot's throttle and motor-stop switch, read from their pulses as ArduPilot reads them."""

from collections.abc import Mapping, Sequence

from alight.geometry import clamp
from alight.parameter_rules import ARM_OR_STOP, EMERGENCY_STOP, INTERLOCK, SWITCHES

_VALID_US = range(801, 2200)
_LOW_US, _HIGH_US = 1200, 1800
_REVERSIBLE_SWITCHES = 128  # in RC_OPTIONS


class RadioReader:
    """`pulses` are by channel, from 1. Make a new reader when a parameter changes."""

    def __init__(self, values: Mapping[str, float]) -> None:
        self._channel = channel = int(values.get("RCMAP_THROTTLE", 3))
        self._least, self._most = values.get(f"RC{channel}_MIN", 0), values.get(f"RC{channel}_MAX", 0)
        self._idle_us, self._reversed = values.get(f"RC{channel}_DZ", 0), values.get(f"RC{channel}_REVERSED")
        self._dead_zone = clamp(values.get("THR_DZ", 0), 0, 400) / 1000
        reversible = int(values.get("RC_OPTIONS", 0)) & _REVERSIBLE_SWITCHES
        self._stops = [
            (channel, values[name], bool(reversible and values.get(f"RC{channel}_REVERSED")))
            for channel, name in SWITCHES.items()
            if values.get(name) in (EMERGENCY_STOP, INTERLOCK, ARM_OR_STOP)
        ]

    def throttle(self, pulses: Sequence[int]) -> tuple[float | None, bool | None]:
        """From 0 to 1, and whether ALT_HOLD would keep its height."""
        pulse = pulses[self._channel - 1] if 1 <= self._channel <= len(pulses) else 0
        travel = self._most - self._least
        if pulse not in _VALID_US or not self._least or travel <= max(self._idle_us, 0):
            return None, None
        share = clamp((pulse - self._least) / travel, 0.0, 1.0)
        centred = abs(share - 0.5) * travel <= self._dead_zone * (travel - self._idle_us)
        return 1 - share if self._reversed else share, centred

    def motors_stopped(self, pulses: Sequence[int], before: bool) -> bool:
        stopped = False
        for channel, option, is_reversed in self._stops:
            pulse = pulses[channel - 1]
            low, high = (pulse > _HIGH_US, pulse < _LOW_US) if is_reversed else (pulse < _LOW_US, pulse > _HIGH_US)
            if pulse not in _VALID_US:
                stopped |= before
            elif option == EMERGENCY_STOP:
                stopped |= high or (before and not low)  # its middle position changes nothing
            else:
                stopped |= low
        return stopped
