"""The real companion and base station, as separate processes, flying the simulated drone."""

import logging
import math
import shlex
import tempfile
import threading
import uuid
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from alight.errors import AlightError
from alight.geometry import as_vector
from alight.link.endpoint import FRAMES
from alight.link.messages import PositionSource
from alight.rig import DEFAULT_RIG, MAX_CAMERAS, Rig
from alight_tools.live.demo_pilot import DemoPilot
from alight_tools.live.faults import PlannedFault
from alight_tools.live.referee import Referee
from alight_tools.live.relay import Relay
from alight_tools.live.room import Room
from alight_tools.live.services import Services
from alight_tools.live.sitl import SitlOnOwnModel, SitlOnPhysics
from alight_tools.live.world import World
from basestation.assistant.decision import Mode
from basestation.assistant.models import Models
from basestation.course.messages import Enrolment
from basestation.course.plan import MAX_LANDINGS, Course, Task, Topic
from basestation.course.scoring import SAFE_DOWN_MPS
from basestation.display import CockpitClient, Display
from basestation.recording.recorder import free_mb
from basestation.supervisor.faults import Fault

log = logging.getLogger(__name__)
_FLIGHT_LIMIT_S = 40.0  # then the safety pilot lands it
_DIVERSION_S = 20.0  # more, with a person in the way
_GROUND_LIMIT_S = 90.0  # room for the first start, which compiles
_GIVE_UP_S = 100.0
_MOTOR_STOP_S, _BATTERY_OUT_S = 1.0, 3.0  # after a tip-over
_LINGER_S = 1.3  # so that the recording holds the disarming
_SWAP_S = 4.0
_MIN_FREE_MB = 100  # a few flights, and the models that flew them
_NEIGHBOUR_M = 2.1  # in the paper's arena, also diagonally
_LESSON = (
    Task(target="9", mode=Mode.MANUAL, lesson=Topic.BY_EYE),
    Task(target="5", mode=Mode.ASSIST, lesson=Topic.ASSISTED),
    Task(target="5", mode=Mode.ASSIST, lesson=Topic.CHOOSING),  # it takes off there, so it is sure to have seen it
)
SIMULATED = Enrolment(id="demo", pilot="simulated", simulated_pilot=True)


@dataclass(frozen=True)
class DemoPlan:
    """What to fly, and with which faults."""

    record: Path
    enrolment: Enrolment = SIMULATED  # without a course, they practise
    human: bool = False
    window: bool = False
    landings: int | None = 3  # None flies until the window is closed, or the time is up
    seed: int = 0
    faults: Sequence[PlannedFault] = ()
    models: Path | None = None
    sitl: str | None = None
    swap_every: int | None = None  # landings on each battery
    physics: bool = False  # the SITL flies the MuJoCo quadrotor
    duration_s: float = math.inf
    faults_for_each_flight: Callable[[], Sequence[PlannedFault]] | None = None
    lesson: bool = False  # practice begins with it
    position: PositionSource = "mocap"
    rig: Rig = DEFAULT_RIG

    @property
    def blind(self) -> bool:
        """Whether a person flies who may not be told how they did."""
        return self.human and bool(self.enrolment.course and self.enrolment.course.blind)

    @property
    def starts_at_home(self) -> bool:
        """Without motion capture the fence is about the take-off spot, so it fits a course only from the middle."""
        return self.position != "mocap" and (self.human or bool(self.enrolment.course))


def run_demo(plan: DemoPlan, stop: threading.Event) -> dict[str, Any]:
    models = Models(plan.models).folder.absolute()
    if (free := free_mb(plan.record)) < _MIN_FREE_MB:
        raise AlightError(
            f"{plan.record} has {free} MB free, and recordings need {_MIN_FREE_MB} MB. "
            "Make room, or name another folder with --record."
        )
    plan.record.mkdir(parents=True, exist_ok=True)
    relayed = bool(plan.faults_for_each_flight) or any(fault.name == "link" for fault in plan.faults)
    with tempfile.TemporaryDirectory(prefix="alight-demo-") as folder, ExitStack() as stack:
        room = Room(
            Path(folder),
            relayed,
            plan.position,
            plan.rig,
            recordings=str(plan.record.absolute()),
            models=str(models),
            gamepad=plan.human,
        )
        return Demo(plan, room, stack).run(stop)


def verdict(plan: DemoPlan, result: dict[str, Any]) -> tuple[str, bool]:
    """In words, and whether it passes. A person may fly as they like, and a course may be meant to be failed."""
    safe, flown = sum(landing["safe"] for landing in result["landings"]), len(result["landings"])
    words = f"{safe} of {flown} landings safe. Debrief them with: alight report {shlex.quote(str(plan.record))}"
    if plan.blind:
        words = f"{flown} landings flown."
    if result["left_fence"]:
        words += "\nThe drone left the fence."
    if result["struck"]:
        words += "\nThe drone struck something."
    if tipped := any(landing.get("tipped") for landing in result["landings"]):
        words += "\nThe drone tipped over."
    if result["problem"]:
        words += f"\nBut {result['problem']}"
    gentle = result["hardest_contact_mps"] < SAFE_DOWN_MPS and not (result["struck"] or tipped)
    landed = gentle and bool(safe == flown or result["faults"])
    return words, plan.human or (
        not (result["left_fence"] or result["problem"]) and (landed or bool(plan.enrolment.course))
    )


def practice(seed: int, lesson: bool, short_hops: bool = False) -> Course:
    """The paper's arena, with targets at random and the mode left to the pilot. It never resumes an earlier one."""
    arena = Course.named("paper")
    strides = np.random.default_rng([seed, 3]).integers(1, 9, 3000)
    last, landings = arena.platforms[4], list[Task]()
    for target in (arena.platforms[n] for n in (4 + np.cumsum(strides)) % 9):
        if not short_hops or 0 < math.dist(target.position_m, last.position_m) < _NEIGHBOUR_M:
            last = target
            landings.append(Task(target=target.name))
    del landings[MAX_LANDINGS:]
    if lesson:
        landings = [*_LESSON, *landings[: -len(_LESSON)]]
    name = f"practice {uuid.uuid4().hex[:6]}"
    return Course(name=name, practice=True, manual_by_eye=True, platforms=arena.platforms, landings=landings)


class Demo:
    """Runs the services, the world, the pilot and the referee together."""

    def __init__(self, plan: DemoPlan, room: Room, stack: ExitStack) -> None:
        self._plan = plan
        self._services = stack.enter_context(closing(Services(room)))
        course = plan.enrolment.course or practice(plan.seed, plan.lesson, short_hops=plan.position != "mocap")
        course.check_fits(room.basestation.core)
        self._services.start("basestation")
        self._services.start("companion")
        if plan.window:
            self._services.start("cockpit")
        log.info("starting; the first time, compiling takes about half a minute")
        self._world = World(room, plan.seed, stack, course, plan.sitl, self._switch, plan.physics)
        self._world.injector.plan(plan.faults)
        self._referee = Referee(self._world, room.basestation)
        near, far = room.basestation.link.port, room.companion.link.port
        self._relay = (
            stack.enter_context(closing(Relay({near + n: far + n for n in range(FRAMES + MAX_CAMERAS)})))
            if near != far
            else None
        )
        enrolment = plan.enrolment
        if plan.position == "mocap" or not plan.human:  # otherwise the cockpit could not show a person their target
            enrolment = enrolment.model_copy(update={"course": course})
        self._seat = stack.enter_context(CockpitClient(room.basestation.keys, room.basestation.cockpit, enrolment))
        rng = np.random.default_rng([plan.seed, 1])
        self._pilot = None if plan.human else DemoPilot(self._seat, self._world, rng)
        self._grounded_at, self._power_on_at, self._swaps = 0.0, math.inf, 0
        self._tipped_at = self._power_off_at = math.inf
        self._memory_mb: list[dict[str, float]] = []

    def run(self, stop: threading.Event) -> dict[str, Any]:
        problem, referee = self._fly(stop), self._referee
        self._services.close()
        lines = self._services.log("basestation").splitlines()
        return {
            "landings": referee.landings,
            "left_fence": bool(referee.left_fence),
            "hardest_contact_mps": referee.hardest_contact_mps,
            "struck": referee.struck,
            "least_clearance_m": referee.least_clearance_m if math.isfinite(referee.least_clearance_m) else None,
            "most_drag_m": referee.most_drag_m,
            "recordings": [
                line.split(": recording ", 1)[1] for line in lines if line.startswith("basestation: recording ")
            ],
            "faults": referee.faults,
            "holds": lines.count("basestation: holding"),
            "battery_swaps": self._swaps,
            "memory_mb": self._memory_mb,
            "problem": problem,
        }

    def _fly(self, stop: threading.Event) -> str | None:
        """Returns what kept it from finishing, if anything did."""
        pilot, referee, world = self._pilot, self._referee, self._world
        for now in world.steps():
            display = self._seat.receive() or self._seat.display
            done = self._done(now)
            if stop.is_set() or not self._services.all_running():
                return "it was stopped early." if pilot and not done else None
            if pilot:
                pilot.wants_another = not done and self._power_off_at == math.inf
                pilot.step(now)
                if pilot.flying:
                    referee.goal = as_vector(pilot.flying.goal)
            world.bystander.target = np.array(referee.goal) if referee.goal else None
            if display:
                self._watch(display)
                self._check_alerts(display)
            if referee.step(now, display):
                self._after_landing(now)
            if now > self._power_off_at:
                self._power(now, on=False)
            if now > self._power_on_at:
                self._power(now, on=True)
            if referee.lifted_at is not None:
                self._stop_a_wreck(now)
                if pilot and now - referee.lifted_at > _GIVE_UP_S:
                    return "the flight did not end, even when the safety pilot selected LAND."
                if pilot:
                    self._limit_flight(now - referee.lifted_at)
            elif done and not world.aircraft.armed and now - self._grounded_at > _LINGER_S:
                break
            elif pilot and now - self._grounded_at > _GROUND_LIMIT_S:
                alerts = [alert.text for alert in display.output.alerts] if display else ["The base station is silent."]
                return " ".join(["the drone did not take off.", *alerts])
        return None

    def _limit_flight(self, flown_s: float) -> None:
        """The safety pilot ends a flight that goes on and on, but first sends away anyone who is in the room."""
        world = self._world
        if flown_s > _FLIGHT_LIMIT_S + _DIVERSION_S:
            world.bystander.wanted = False
        if flown_s > _FLIGHT_LIMIT_S and not len(world.bystander.solids):
            world.safety_pilot.land(world.aircraft)

    def _stop_a_wreck(self, now: float) -> None:
        """When it tips over, the safety pilot stops the motors. Then somebody pulls its battery."""
        autopilot = self._world.autopilot
        if isinstance(autopilot, SitlOnPhysics) and autopilot.physics.tipped:
            self._tipped_at = min(self._tipped_at, now)
            autopilot.radio.motor_stop = now - self._tipped_at > _MOTOR_STOP_S
            if now - self._tipped_at > _BATTERY_OUT_S:
                autopilot.power(on=False)

    def _watch(self, display: Display) -> None:
        """For a benchmark to override."""

    def _check_alerts(self, display: Display) -> None:
        """On the ground, the demo ends for a rig that may never fly, and for recordings that are being lost."""
        if display.output.armed:
            return
        rehearsed = [fault.name for fault, _ in self._world.injector.began]
        for alert in display.output.alerts:
            if alert.name == Fault.RIG.name and Fault.RIG.refuses_take_off:
                raise AlightError(alert.text)
            if alert.name == Fault.RECORDING.name and "disk" not in rehearsed:
                raise AlightError(
                    f"{alert.text} Make room in {self._plan.record}, or name another folder with --record."
                )

    def _done(self, now: float) -> bool:
        standing = self._seat.display.standing if self._seat.display else None
        return (
            self._world.injector.lasting
            or bool(self._pilot and standing and standing.complete)
            or len(self._referee.landings) == self._plan.landings
            or now > self._plan.duration_s
        )

    def _after_landing(self, now: float) -> None:
        plan, world, landings = self._plan, self._world, self._referee.landings
        figures = landings[-1]["result"], 100 * landings[-1]["error_m"], landings[-1]["down_mps"]
        if plan.blind:
            log.info("landing %d", len(landings))
        else:
            log.info("landing %d: %s, %.1f cm from the middle, at %.2f m/s", len(landings), *figures)
        self._grounded_at, self._tipped_at, world.aircraft.radio.motor_stop = now, math.inf, False
        self._memory_mb.append(self._services.memory_mb())
        if self._pilot:
            self._pilot.flying = None
        if plan.faults_for_each_flight:
            world.injector.plan(plan.faults_for_each_flight())
        if not isinstance(world.autopilot, SitlOnOwnModel) and not self._done(now):
            if carried := plan.starts_at_home or not self._referee.stands:
                world.carry_home()
            due = plan.swap_every and len(landings) % plan.swap_every == 0
            if due or world.autopilot.battery < 0.3 or (carried and plan.physics):  # its estimator saw no carrying
                self._power_off_at = now + _LINGER_S  # nobody reaches a battery sooner

    def _power(self, now: float, on: bool) -> None:
        """A battery swap restarts both of the drone's computers."""
        log.info("battery %s", "in" if on else "out")
        self._power_on_at, self._swaps = math.inf if on else now + _SWAP_S, self._swaps + on
        self._power_off_at = math.inf
        self._switch("companion", present=not on)
        if not isinstance(autopilot := self._world.autopilot, SitlOnOwnModel):
            autopilot.power(on)

    def _switch(self, name: str, present: bool) -> None:
        if name in ("basestation", "companion"):
            (self._services.kill if present else self._services.start)(name)
        elif name == "cockpit":
            self._services.freeze(name, present)
        elif name == "disk":
            self._services.fill_disk("basestation", present)
        elif name == "link" and self._relay:
            self._relay.stalled = present
        elif name == "gamepad" and self._pilot:
            self._pilot.connected = not present
