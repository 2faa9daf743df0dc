"""How sticks feel, and where the controls are on devices that SDL does not know as gamepads."""

from typing import Literal, Self

from pydantic import Field, model_validator

from alight.config import Settings
from alight.geometry import ramp
from alight.rig import MAX_SPEED_MPS

HatSide = Literal["up", "down", "left", "right"]


class Axis(Settings):
    """Readings run from -1 to 1."""

    axis: int = Field(ge=0, le=63)
    centre: float = Field(0.0, ge=-1, le=1)
    full: float = Field(ge=-1, le=1)  # away, left or up
    opposite: float = Field(ge=-1, le=1)

    @model_validator(mode="after")
    def _has_travel(self) -> Self:
        reaches = self.full - self.centre, self.centre - self.opposite
        if reaches[0] * reaches[1] <= 0 or min(map(abs, reaches)) < 0.2:
            raise ValueError("centre must lie well between full and opposite; run `alight calibrate gamepad` again")
        return self

    def deflection(self, reading: float) -> float:
        return ramp(reading, self.centre, self.full) - ramp(reading, self.centre, self.opposite)


class Switch(Settings):
    """A button, one side of a hat or, as a transmitter's switches are, an axis with its readings when on and off."""

    button: int | None = Field(None, ge=0, le=255)
    axis: int | None = Field(None, ge=0, le=63)
    hat: int | None = Field(None, ge=0, le=15)
    side: HatSide | None = None
    on: float = 1.0
    off: float = 0.0

    @model_validator(mode="after")
    def _is_one_control(self) -> Self:
        if sum(control is not None for control in (self.button, self.axis, self.hat)) != 1 or self.on == self.off:
            raise ValueError("give one of button, axis and hat, and different readings for on and off")
        if (self.hat is None) != (self.side is None):
            raise ValueError("give hat and side together")
        return self


class DeviceMap(Settings):
    """Which axes and buttons of one device do what."""

    guid: str  # SDL's
    name: str = ""
    away: Axis
    left: Axis
    up: Axis
    take_off: Switch
    hold: Switch
    land: Switch
    mode: Switch | None = None
    choose_away: Switch | None = None
    choose_toward: Switch | None = None
    choose_left: Switch | None = None
    choose_right: Switch | None = None
    refuse: Switch | None = None


class SticksConfig(Settings):
    """How a stick's travel becomes a speed, and the devices that need a map."""

    dead_zone: float = Field(0.1, ge=0.02, le=0.4)
    expo: float = Field(0.4, ge=0, le=1)
    top_speed_mps: float = Field(MAX_SPEED_MPS, ge=0.4, le=MAX_SPEED_MPS)
    devices: list[DeviceMap] = Field(default_factory=list, max_length=50)  # written by `alight calibrate gamepad`
