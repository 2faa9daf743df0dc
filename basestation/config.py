"""basestation.toml"""

import hashlib
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from alight.config import ConfigPath, Settings
from alight.link.endpoint import CompanionEndpoint, Endpoint
from alight.rig import Rig
from alight.units import STORED, metres
from basestation.assistant.assistant import PolicyName
from basestation.assistant.decision import Mode
from basestation.confirmations import Confirmed
from basestation.messages import Confirmation
from basestation.mocap.config import MocapConfig
from basestation.sticks.config import SticksConfig
from basestation.supervisor.fence_config import FenceConfig


class CockpitEndpoint(Endpoint):
    """Where the base station listens for cockpits."""

    port: int = Field(5720, ge=1024, le=65532)


class CoreConfig(Settings):
    """All the configuration that decisions depend on."""

    policy: PolicyName = "learned"
    take_off_height_m: Annotated[float, metres(0.6, 3.0)] = 1.4
    rig: Rig = Rig()
    fence: FenceConfig = FenceConfig()
    mocap: MocapConfig = MocapConfig()

    @property
    def own_estimate(self) -> bool:
        """Whether the pose is the autopilot's own estimate, and the arena is set at take-off."""
        return self.mocap.system == "none"

    @staticmethod
    def recorded(whole: dict[str, Any]) -> "CoreConfig":
        """From a whole configuration, as a recording's header holds it."""
        settings = {name: value for name, value in whole.items() if name in CoreConfig.model_fields}
        return CoreConfig.model_validate(settings, context=STORED)


class BaseStationConfig(CoreConfig):
    """The whole of basestation.toml."""

    keys: ConfigPath = Field(Path("keys"), validate_default=True)
    recordings: ConfigPath = Field(Path("recordings"), validate_default=True)
    models: ConfigPath | None = None
    mode: Mode = Mode.ASSIST  # at the start; the pilot's mode button changes it
    gamepad: bool = True
    sticks: SticksConfig = SticksConfig()
    link: CompanionEndpoint = CompanionEndpoint()
    cockpit: CockpitEndpoint = CockpitEndpoint()
    confirmed: Confirmed = Confirmed()

    @property
    def unconfirmed(self) -> list[Confirmation]:
        return self.confirmed.missing(self.mocap, self.fence)

    @cached_property
    def digest(self) -> str:
        """Tells a tool whether the running service has this configuration, wherever each read it from."""
        settings = self.model_dump_json(exclude={"keys", "recordings", "models"})
        return hashlib.sha256(settings.encode()).hexdigest()[:12]

    @property
    def core(self) -> CoreConfig:
        return self.recorded(vars(self))
