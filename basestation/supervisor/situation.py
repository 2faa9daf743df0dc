"""What the core knows at one tick."""

import math
from dataclasses import dataclass, field

import numpy as np

from alight.geometry import Array
from alight.link.messages import GUIDED, STILL, AutopilotState, Emergency, Estimate, Memory, Pose, Telemetry
from alight.rig import DEFAULT_RIG
from basestation.assistant.decision import Mode
from basestation.messages import Confirmation, Pad, Tick, Vitals
from basestation.mocap.filter import Witness
from basestation.pose_source import AutopilotEstimate, MotionCapture, PoseSource
from basestation.supervisor.stillness import Stillness

CENTRED_MPS = 0.1
LINK_LIMIT_S = 0.4
_FORGET_S = 30.0  # a drone that has been silent this long has landed by itself


@dataclass
class Situation:
    """The latest of every input, and how long each has been silent."""

    cameras: tuple[str, ...] = tuple(DEFAULT_RIG.cameras)
    own_estimate: bool = False  # the pose is the autopilot's, and not motion capture's
    now: float = 0.0
    mode: Mode = Mode.ASSIST
    pad: Pad | None = None
    pose: Pose | None = None
    telemetry: Telemetry | None = None  # the latest, however old
    autopilot: AutopilotState | None = None  # likewise
    memory: Memory | None = None  # likewise
    estimate: Estimate | None = None  # the latest of this flight, however old
    inherited: Emergency | None = None  # only in the tick in which it finds a drone that must already land
    vitals: Vitals | None = None  # likewise
    recording_problem: str = ""
    unmapped_device: str = ""
    course_wait: str = ""
    rig_misfit: str = ""  # how the rig lies outside the range that the models suit
    cockpit_stalled: bool = False
    unconfirmed: list[Confirmation] = field(default_factory=list)
    _seen_at: dict[str, float] = field(default_factory=dict)
    _began: float = math.inf

    def __post_init__(self) -> None:
        self.source: PoseSource = AutopilotEstimate() if self.own_estimate else MotionCapture()
        self.stillness = Stillness(self.own_estimate)

    def update(self, tick: Tick) -> None:
        self.now, self._began = tick.time, min(self._began, tick.time)
        self.pad, self.recording_problem, self.cockpit_stalled = tick.pad, tick.recording_problem, tick.cockpit_stalled
        self.vitals, self.unmapped_device = tick.vitals or self.vitals, tick.unmapped_device
        self.mode, self.unconfirmed = tick.mode, tick.unconfirmed
        self.course_wait = tick.course_wait
        self._hear(tick.telemetry)
        heard = self.telemetry if tick.telemetry or not self.silent("telemetry", LINK_LIMIT_S) else None
        last_pose = self.memory.pose if self.memory else None
        witness = Witness(heard.autopilot, heard.unposed_s, last_pose) if heard else Witness()
        believed = self.source.take(tick, witness if self.armed else None)
        self.pose = self.source.pose(tick.time)
        self.stillness.update(tick.time, self.pose)
        state = tick.telemetry and tick.telemetry.autopilot
        arrivals = {"pad": tick.pad, "telemetry": tick.telemetry, "autopilot": state, "pose": self.pose and believed}
        self._seen_at.update((name, tick.time) for name, arrived in arrivals.items() if arrived)
        self._seen_at.update((f"{name} camera", tick.time) for name in tick.frames)

    def _hear(self, telemetry: Telemetry | None) -> None:
        knew_drone, self.inherited = self.knows_drone, None
        if telemetry:
            self.telemetry, self.memory = telemetry, telemetry.memory
            self.autopilot = telemetry.autopilot or self.autopilot
        if not (telemetry and telemetry.autopilot) and self.silence_s("autopilot") > _FORGET_S:
            self.autopilot = self.memory = None
        self.estimate = ((telemetry and telemetry.estimate) or self.estimate) if self.armed else None
        if self.armed and not knew_drone:
            self.source.distrust()
            self.inherited = self.memory.emergency if self.memory else None

    def silence_s(self, name: str) -> float:
        """Since this input last came, or else since the start."""
        return self.now - self._seen_at.get(name, self._began)

    def silent(self, name: str, limit_s: float) -> bool:
        return name not in self._seen_at or self.silence_s(name) > limit_s

    @property
    def knows_drone(self) -> bool:
        """Whether it has heard if the drone is armed. A base station that has just started has not."""
        return bool(self.autopilot or self.memory)

    @property
    def armed(self) -> bool:
        return self.autopilot.armed if self.autopilot else self.memory is not None

    @property
    def guided(self) -> bool:
        return bool(self.autopilot and self.autopilot.mode == GUIDED)

    @property
    def sources_differ(self) -> bool:
        """Whether the two machines disagree on where the pose comes from, and so on what a velocity means."""
        return bool(self.telemetry and (self.telemetry.position_source != "mocap") != self.own_estimate)

    @property
    def by_flow(self) -> bool:
        return bool(self.telemetry and self.telemetry.position_source == "flow")

    @property
    def arena_losses(self) -> int:
        return self.estimate.arena.losses if self.estimate else 0

    @property
    def refused_poses(self) -> int:
        return self.source.refusals(self.now)

    @property
    def stick(self) -> Array:
        return np.array(self.pad.stick if self.pad else STILL)

    @property
    def centred(self) -> bool:
        return bool(np.abs(self.stick).max() < CENTRED_MPS) and not (self.pad and self.pad.other_stick_moved)
