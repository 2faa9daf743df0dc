"""companion.toml"""

import itertools
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, model_validator

from alight.config import ConfigPath, Settings, matching
from alight.link.endpoint import FRAMES, CompanionEndpoint, Endpoint
from alight.link.messages import PositionSource
from alight.rig import MAX_CAMERAS, CameraName, name_the_pair
from alight.units import MAX_DRONE_M, metres


class Origin(Settings):
    """Where on Earth the drone flies. The autopilot checks its compass against the magnetic field there."""

    latitude_deg: float = Field(ge=-90, le=90)
    longitude_deg: float = Field(ge=-180, le=180)
    altitude_m: float = Field(10.0, ge=-500, le=9000)  # above sea level


class AutopilotConfig(Settings):
    """The [autopilot] table: the line to it, and what it navigates by."""

    url: Annotated[
        str, matching(r"(udpin|udpout|tcp):[\w.-]+:\d{1,5}|/\S+", "a /dev path, or udpin:, udpout: or tcp:HOST:PORT")
    ]
    baud: int = Field(921_600, ge=115_200, le=3_000_000)  # poses and setpoints alone would fill 57600
    system_id: int = Field(1, ge=1, le=255)
    companion_id: int = Field(200, ge=1, le=254)  # never a ground station's 255, which would hide the companion's death
    position: PositionSource = "mocap"
    origin: Origin | None = None  # for flow alone
    height_m: Annotated[float, metres(0, MAX_DRONE_M)] = 0.15  # of the autopilot over the feet, for flow and GPS

    @model_validator(mode="after")
    def _has_an_origin_for_flow_alone(self) -> Self:
        if self.position == "flow" and not self.origin:
            raise ValueError(
                'position = "flow" needs the place where you fly, for the compass. '
                "Add origin = { latitude_deg = ..., longitude_deg = ... }; the nearest town is close enough"
            )
        if self.position != "flow" and self.origin:
            raise ValueError(f'origin is used only with position = "flow", not "{self.position}"; remove it')
        return self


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
    """The whole of companion.toml."""

    keys: ConfigPath = Field(Path("keys"), validate_default=True)
    link: CompanionEndpoint = CompanionEndpoint()
    autopilot: AutopilotConfig
    cameras: dict[CameraName, CameraConfig] = Field(min_length=1, max_length=MAX_CAMERAS)

    def frames_address(self, camera: str) -> str:
        return self.link.address(FRAMES + list(self.cameras).index(camera))

    @model_validator(mode="before")
    @classmethod
    def _with_named_cameras(cls, table: Any) -> Any:
        return name_the_pair(table, {})

    @model_validator(mode="after")
    def _has_distinct_cameras(self) -> Self:
        serials = {name: camera.serial for name, camera in self.cameras.items() if camera.serial}
        for one, other in itertools.combinations(serials, 2):
            if same_serial(serials[one], serials[other]):
                raise ValueError(f"{one} and {other} have the same serial, {serials[one]}; give each its own")
        return self
