"""A folder of keys and configuration that points both services at the simulator."""

import itertools
import random
import socket
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import tomlkit

from alight.errors import AlightError
from alight.link.keys import write_key_pair
from alight.rig import Rig
from basestation.config import BaseStationConfig
from basestation.confirmations import Confirmed
from basestation.mocap.config import MocapConfig
from basestation.supervisor.fence_config import FenceConfig
from companion.config import CompanionConfig

_PORTS = 32


class Room:
    """Loads the folder, after writing it if it is new."""

    def __init__(self, folder: Path, relayed: bool = False, **basestation: Any) -> None:
        """With `relayed`, the base station dials other ports than the companion's, for a relay to join."""
        self.companion_path, self.basestation_path = folder / "companion.toml", folder / "basestation.toml"
        if not (self.companion_path.exists() or self.basestation_path.exists()):
            self._write(folder, relayed, basestation)
        self.companion = CompanionConfig.load(self.companion_path)
        self.basestation = BaseStationConfig.load(self.basestation_path)
        host, _, port = self.companion.autopilot.url.rpartition(":")
        cameras = all(camera.simulator for camera in self.companion.cameras.values())
        if host != "udpout:127.0.0.1" or not cameras or self.basestation.mocap.system != "udp":
            raise AlightError(f"{self.companion_path} is not set up for the simulator. Name a new folder.")
        self.autopilot_port = int(port)

    def config_of(self, program: str) -> Path:
        return self.companion_path if program == "companion" else self.basestation_path

    def camera_address(self, name: str) -> str:
        simulator = self.companion.cameras[name].simulator
        assert simulator
        return simulator.address(0)

    def _write(self, folder: Path, relayed: bool, extras: dict[str, Any]) -> None:
        for name in ("companion", "basestation", "cockpit", "simulator"):
            write_key_pair(folder / "keys", name)
        port, names = _free_ports(), Rig(**extras.get("rig", {})).cameras
        companion = {
            "link": {"port": port},
            "autopilot": {"url": f"udpout:127.0.0.1:{port + 16}"},
            "cameras": {name: {"simulator": {"port": port + 17 + n}} for n, name in enumerate(names)},
        }
        ports = {"link": {"port": port + 8 * relayed}, "mocap": {"port": port + 21}, "cockpit": {"port": port + 22}}
        confirmed = {"confirmed": Confirmed.of(MocapConfig(), FenceConfig()).model_dump()}  # the simulated room's own
        self.companion_path.write_text(tomlkit.dumps(companion), "utf-8")
        self.basestation_path.write_text(tomlkit.dumps(extras | ports | confirmed), "utf-8")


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
