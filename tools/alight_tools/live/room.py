"""A folder of keys and configuration that points both services at the simulator."""

import itertools
import random
import socket
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import tomlkit

from alight.errors import AlightError
from alight.link.messages import PositionSource
from alight.rig import DEFAULT_RIG, Rig
from alight_tools.setup.site_folder import PROGRAMS, write_site
from basestation.config import BaseStationConfig
from basestation.confirmations import Confirmed
from basestation.mocap.config import MocapConfig
from basestation.supervisor.fence_config import FenceConfig
from companion.config import CompanionConfig, Origin

_PORTS = 32
_SITL_HOME = Origin(latitude_deg=-35.363261, longitude_deg=149.16523, altitude_m=584)  # unless it is given --home


class Room:
    """Loads the folder, after writing it if it is new."""

    def __init__(
        self,
        folder: Path,
        relayed: bool = False,
        position: PositionSource = "mocap",
        rig: Rig = DEFAULT_RIG,
        **basestation: Any,
    ) -> None:
        """With `relayed`, the base station dials other ports than the companion's, for a relay to join."""
        self.companion_path, self.basestation_path = folder / "companion.toml", folder / "basestation.toml"
        if not (self.companion_path.exists() or self.basestation_path.exists()):
            _write(folder, relayed, position, rig, basestation)
        self.companion = CompanionConfig.load(self.companion_path)
        self.basestation = BaseStationConfig.load(self.basestation_path)
        host, _, port = self.companion.autopilot.url.rpartition(":")
        self.position = self.companion.autopilot.position
        cameras = {name for name, camera in self.companion.cameras.items() if camera.simulator}
        tracking = "udp" if self.position == "mocap" else "none"
        if (
            host != "udpout:127.0.0.1"
            or cameras != set(self.basestation.rig.cameras)
            or self.basestation.mocap.system != tracking
        ):
            raise AlightError(f"{self.companion_path} is not set up for the simulator. Name a new folder.")
        self.autopilot_port = int(port)

    def config_of(self, program: str) -> Path:
        return self.companion_path if program == "companion" else self.basestation_path

    def camera_address(self, name: str) -> str:
        simulator = self.companion.cameras[name].simulator
        assert simulator
        return simulator.address(0)


def _write(folder: Path, relayed: bool, position: PositionSource, rig: Rig, extras: dict[str, Any]) -> None:
    port = _free_ports()
    autopilot: dict[str, Any] = {"url": f"udpout:127.0.0.1:{port + 16}", "position": position}
    if position == "flow":
        autopilot["origin"] = _SITL_HOME.model_dump()
    companion = {
        "link": {"port": port},
        "autopilot": autopilot,
        "cameras": {name: {"simulator": {"port": port + 17 + n}} for n, name in enumerate(rig.cameras)},
    }
    mocap = MocapConfig(port=port + 21) if position == "mocap" else MocapConfig(system="none")
    basestation = extras | {
        "link": {"port": port + 8 if relayed else port},
        "mocap": mocap.model_dump(exclude_unset=True),
        "cockpit": {"port": port + 22},
        "confirmed": Confirmed.of(mocap, FenceConfig()).model_dump(),  # the simulated room's own
    }
    if rig != DEFAULT_RIG:
        basestation["rig"] = rig.model_dump(mode="json", exclude_none=True)
    write_site(folder, tomlkit.dumps(companion), tomlkit.dumps(basestation), (*PROGRAMS, "simulator"))


def _free_ports() -> int:
    """The first of a run of free ports, below those that the system hands out by itself."""
    for _ in range(100):
        first = random.SystemRandom().randrange(20_000, 32_000, _PORTS)
        try:
            with ExitStack() as stack:
                for port, kind in itertools.product(
                    range(first, first + _PORTS), (socket.SOCK_STREAM, socket.SOCK_DGRAM)
                ):
                    stack.enter_context(socket.socket(socket.AF_INET, kind)).bind(("127.0.0.1", port))
            return first
        except OSError:
            continue
    raise AlightError("Found no free ports on loopback. Close other programs and try again.")
