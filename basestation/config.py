"""basestation.toml"""

from pathlib import Path

from pydantic import Field

from alight.config import ConfigPath, Settings
from alight.link.endpoint import CompanionEndpoint, Endpoint
from alight.rig import Rig
from basestation.assistant.assistant import PolicyName
from basestation.assistant.decision import Mode
from basestation.mocap.config import MocapConfig
from basestation.supervisor.fence import FenceConfig


class CockpitEndpoint(Endpoint):
    port: int = Field(5720, ge=1024, le=65532)


class CoreConfig(Settings):
    """All the configuration that decisions depend on."""

    policy: PolicyName = "learned"
    take_off_height_m: float = Field(1.4, ge=0.6, le=3.0)
    rig: Rig = Rig()
    fence: FenceConfig = FenceConfig()


class BaseStationConfig(CoreConfig):
    keys: ConfigPath = Field(Path("keys"), validate_default=True)
    recordings: ConfigPath = Field(Path("recordings"), validate_default=True)
    models: ConfigPath | None = None
    mode: Mode = Mode.ASSIST  # at the start; the pilot's mode button changes it
    gamepad: bool = True
    link: CompanionEndpoint = CompanionEndpoint()
    mocap: MocapConfig = MocapConfig()
    cockpit: CockpitEndpoint = CockpitEndpoint()

    @property
    def core(self) -> CoreConfig:
        return CoreConfig(**{name: getattr(self, name) for name in CoreConfig.model_fields})
