"""The real companion and base station, as separate processes, flying the simulated drone."""

import logging
import tempfile
import threading
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from alight.link.sockets import Node
from alight_tools.live.demo_pilot import DemoPilot
from alight_tools.live.faults import PlannedFault
from alight_tools.live.referee import Referee
from alight_tools.live.relay import Relay
from alight_tools.live.room import Room
from alight_tools.live.services import Services
from alight_tools.live.world import World
from alight_tools.sim.solids import highest_near
from basestation.assistant.models import Models

log = logging.getLogger(__name__)
_FLIGHT_LIMIT_S = 40.0  # then the safety pilot lands it
_GROUND_LIMIT_S = 90.0  # room for the first start, which compiles
_LINGER_S = 1.3  # so that the recording holds the disarming


@dataclass(frozen=True)
class DemoPlan:
    record: Path
    human: bool = False
    window: bool = False
    landings: int | None = 3  # None flies until the window is closed
    seed: int = 0
    faults: Sequence[PlannedFault] = ()
    models: Path | None = None
    sitl: str | None = None


def run_demo(plan: DemoPlan, stop: threading.Event) -> dict[str, Any]:
    models = Models(plan.models).folder.absolute()
    plan.record.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="alight-demo-")))
        relayed = any(fault.name == "link" for fault in plan.faults)
        room = Room(folder, relayed, recordings=str(plan.record.absolute()), models=str(models), gamepad=plan.human)
        demo = _Demo(plan, room, folder, stack)
        problem = demo.run(stop)
        demo.services.close()
        lines = demo.services.log("basestation").splitlines()
    referee = demo.referee
    return {
        "landings": referee.landings,
        "left_fence": bool(referee.left_fence),
        "hardest_contact_mps": referee.hardest_contact_mps,
        "recordings": [
            line.split(": recording ", 1)[1] for line in lines if line.startswith("basestation: recording ")
        ],
        "faults": [{"name": fault.name, **referee.reactions(when)} for fault, when in demo.injected.items()],
        "problem": problem,
    }


class _Demo:
    def __init__(self, plan: DemoPlan, room: Room, folder: Path, stack: ExitStack) -> None:
        self._plan = plan
        self.injected: dict[PlannedFault, float] = {}
        self.services = stack.enter_context(closing(Services(folder)))
        self.services.start("basestation", room.basestation_path)
        self.services.start("companion", room.companion_path)
        if plan.window:
            self.services.start("cockpit", room.basestation_path)
        log.info("starting; the first time, compiling takes about half a minute")
        self._world = World(room, plan.seed, stack, plan.sitl)
        self.referee = Referee(self._world, room.basestation)
        near, far = room.basestation.link.port, room.companion.link.port
        self._relay = (
            stack.enter_context(closing(Relay({near + n: far + n for n in range(4)}))) if near != far else None
        )
        node = stack.enter_context(Node(room.basestation.keys, "cockpit", trusted=["basestation"]))
        rng = np.random.default_rng([plan.seed, 1])
        self._pilot = None if plan.human else DemoPilot(node, room.basestation.cockpit, self._world, rng)

    def run(self, stop: threading.Event) -> str | None:
        """Returns what kept it from finishing, if anything did."""
        pilot, referee = self._pilot, self.referee
        first_lift, grounded_at, done = None, 0.0, False
        for now in self._world.steps():
            if stop.is_set() or not self.services.all_running():
                return "it was stopped early" if pilot and not done else None
            if pilot:
                pilot.wants_another = not done
                pilot.step(now)
            if referee.step(now, pilot.flying.goal if pilot and pilot.flying else None):
                self._announce(referee.landings[-1])
                grounded_at = now
                if pilot:
                    pilot.flying = None
            if (first_lift := first_lift or referee.lifted_at) is not None:
                self._inject(now, now - first_lift)
            if referee.lifted_at is not None:
                if pilot and now - referee.lifted_at > _FLIGHT_LIMIT_S:
                    self._world.safety_pilot.land()
                continue
            done = not self._world.controller.armed and (
                bool(self.injected) or len(referee.landings) == self._plan.landings
            )
            if done and now - grounded_at > _LINGER_S:
                break
            if pilot and now - grounded_at > _GROUND_LIMIT_S:
                alerts = (
                    [alert.text for alert in pilot.output.alerts] if pilot.output else ["The base station is silent."]
                )
                return " ".join(["the drone did not take off.", *alerts])
        return None

    def _inject(self, now: float, flown_s: float) -> None:
        world = self._world
        (x, y, z), velocity = world.vehicles.position[0], world.vehicles.velocity[0]
        for fault in self._plan.faults:
            if fault in self.injected or not fault.due(
                flown_s, z - highest_near(world.arena.solids, x, y, 0.0)[0], velocity
            ):
                continue
            log.info("fault: %s", fault.name)
            self.injected[fault] = now
            if fault.name in ("basestation", "companion"):
                self.services.kill(fault.name)
            elif fault.name == "link" and self._relay:
                self._relay.stalled = True
            elif fault.name == "takeover":
                world.safety_pilot.take_over()
            elif fault.name == "gamepad" and self._pilot:
                self._pilot.connected = False
            else:
                world.lost.add(fault.name)

    def _announce(self, landing: dict[str, Any]) -> None:
        figures = landing["result"], 100 * landing["error_m"], landing["down_mps"]
        log.info("landing %d: %s, %.1f cm from the middle, at %.2f m/s", len(self.referee.landings), *figures)
