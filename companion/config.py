"""companion.toml"""

from pathlib import Path
from typing import Annotated, Self

from pydantic import ConfigDict, Field, model_validator

from alight.config import ConfigPath, Settings, matching
from alight.link.endpoint import CompanionEndpoint, Endpoint


class AutopilotConfig(Settings):
    url: Annotated[
        str, matching(r"(udpin|udpout|tcp):[\w.-]+:\d{1,5}|/\S+", "a /dev path, or udpin:, udpout: or tcp:HOST:PORT")
    ]
    baud: int = Field(921_600, ge=115_200, le=3_000_000)  # poses and setpoints alone would fill 57600
    system_id: int = Field(1, ge=1, le=255)
    companion_id: int = Field(200, ge=1, le=254)  # never a ground station's 255, which would hide the companion's death


def same_serial(one: str, other: str) -> bool:
    """A serial that is typed as a number has lost its leading zeros."""
    return one.lstrip("0") == other.lstrip("0")


class CameraConfig(Settings):
    """One of a RealSense by its serial number, a RealSense recording, or `alight sim`'s camera."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    serial: Annotated[str, matching(r"\w+", "a serial number")] | None = None
    recording: ConfigPath | None = None
    simulator: Endpoint | None = None
    emitter: bool = True

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if [self.serial, self.recording, self.simulator].count(None) != 2:
            raise ValueError("give exactly one of serial, recording and simulator")
        return self


class CompanionConfig(Settings):
    keys: ConfigPath = Field(Path("keys"), validate_default=True)
    link: CompanionEndpoint = CompanionEndpoint()
    autopilot: AutopilotConfig
    front: CameraConfig
    back: CameraConfig

    @property
    def cameras(self) -> dict[str, CameraConfig]:
        return {"front": self.front, "back": self.back}

    @model_validator(mode="after")
    def _has_two_cameras(self) -> Self:
        if self.front.serial and self.back.serial and same_serial(self.front.serial, self.back.serial):
            raise ValueError(f"front and back have the same serial, {self.front.serial}; give each its own")
        return self
