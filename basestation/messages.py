"""What goes into the core and what comes out. They are recorded, so a change of shape needs a migration."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from alight.geometry import Quaternion, Vector
from alight.link.messages import STILL, Command, Message, PackedFrame, Pose, Telemetry, Velocity
from basestation.assistant.decision import Choice, Health, Mode, Reason, State
from basestation.assistant.terrain import Below
from basestation.codes import ByCode

TICK_S = 0.02  # the longest time between two ticks
FLIGHT_BUTTONS = ("take_off", "hold", "land", "mode")
DIRECTIONS = {"choose_away": (1, 0), "choose_toward": (-1, 0), "choose_left": (0, 1), "choose_right": (0, -1)}
BUTTONS = (*FLIGHT_BUTTONS, *DIRECTIONS, "refuse")
Confirmation = Literal["heading", "fence"]


class Sample(Message):
    """One report of the motion-capture system, in the arena frame."""

    time: float
    position: Vector
    attitude: Quaternion


class Pad(Message):
    """The pilot's controls, whatever they are held on."""

    source: str = Field(max_length=80)
    stick: Velocity = STILL
    take_off: bool = False
    hold: bool = False  # also resumes
    land: bool = False
    mode: bool = False
    choose_away: bool = False  # the direction pad
    choose_toward: bool = False
    choose_left: bool = False
    choose_right: bool = False
    refuse: bool = False  # each press refuses platforms, or allows them again
    mapped: bool = False  # by `alight calibrate gamepad`, so the names of its buttons are not known
    unfocused: bool = False  # a keyboard whose window gets no keys
    other_stick_moved: bool = False  # on another device, since the countdown began

    @property
    def down(self) -> frozenset[str]:
        return frozenset(name for name in BUTTONS if getattr(self, name))


class CameraVitals(Message):
    """The health of one camera's stream."""

    rate_hz: float
    age_s: float  # from capture to the core, median
    fill: float  # the share of pixels with a depth
    ground_m: float | None  # the height of the lowest ground in view


class Vitals(Message):
    """Measured over the last two seconds. None is that nothing came."""

    round_trip_s: float | None = None  # median
    clock_offset_s: float | None = None
    pose_rate_hz: float = 0.0
    pose_gap_s: float | None = None  # the longest
    objects: list[str] = Field(default_factory=list)  # all that the tracking system reports
    tracking_problem: str = ""  # why no poses come, and the remedy
    cameras: dict[str, CameraVitals] = Field(default_factory=dict)  # those that sent frames, by name
    step_s: float | None = None  # the base station's work in a tick, median
    free_mb: int | None = None  # for recordings


class Tick(Message):
    """Every input of one step of the core. All times are the base station's."""

    time: float
    mode: Mode = Mode.ASSIST
    pad: Pad | None = None  # None when there are no controls
    samples: list[Sample] = Field(default_factory=list)
    telemetry: Telemetry | None = None  # the newest, if any came since the last tick
    frames: dict[str, PackedFrame] = Field(default_factory=dict)  # the new ones, by camera
    vitals: Vitals | None = None  # twice a second
    unmapped_device: str = ""  # a joystick that is plugged in, but is no gamepad that SDL knows
    unconfirmed: list[Confirmation] = Field(default_factory=list)  # what no technician has vouched for
    course_wait: str = ""  # why the course allows no take-off yet
    model_late: bool = False
    recording_problem: str = ""
    cockpit_stalled: bool = False
    dropped: int = 0  # messages from the drone refused so far: stale, malformed or out of order


class Phase(StrEnum):
    """The supervisor's state. Each value is its words for the pilot."""

    GROUND = "on the ground"
    COUNTDOWN = "counting down"
    TAKE_OFF = "taking off"
    ABORT = "cancelling the take-off"
    FLYING = "you are flying"
    HOLD = "holding"
    RETURN = "returning inside the fence"
    LAND = "landing by itself"
    SETTLE = "touched down"
    RADIO = "safety pilot or autopilot in control"


LAUNCHING = (Phase.COUNTDOWN, Phase.TAKE_OFF)


class Alert(Message):
    """A fault or a notice. Its name is its code, and its text is what the pilot was shown."""

    name: str
    text: str
    urgent: bool
    past: bool = False  # it is over, but the pilot has not answered it yet


class Press(Message):
    """What came of a press of the direction pad or the refuse button."""

    time: float
    result: Literal["stepped", "no_platform", "refused", "allowed"]


class Assistance(Message):
    """Each stage's output; see Decision."""

    reason: Annotated[Reason, ByCode()]
    velocity: Vector
    action: Vector | None
    goal: Vector | None
    confidence: float
    blended: Vector | None
    guarded: Vector | None
    target: Vector | None
    below: Below
    ground_m: float  # its height
    state: State | None = None
    health: Health = Health.OK
    candidate: Vector | None = None
    on_platform: bool = False  # the candidate is on a chosen platform
    on_floor: bool = False
    choice: Choice | None = None  # None in recordings that hold no candidates
    press: Press | None = None  # the latest, for a moment, so that the cockpit cannot miss it


class Output(Message):
    """Everything that one step of the core decided."""

    time: float
    command: Command
    pose: Pose | None  # None while it is not known
    phase: Annotated[Phase, ByCode()]
    prompt: str  # what the pilot can do now
    ready: bool  # to take off
    armed: bool
    autopilot_mode: str  # the last heard
    mode: Mode
    stick: Vector
    controls: str = ""  # the device that flies, or that last did
    battery_percent: int | None
    alerts: list[Alert]  # the gravest first
    assistance: Assistance | None
    vitals: Vitals | None  # the latest

    @property
    def assisting(self) -> Assistance | None:
        """The assistant watches in every phase, but has a say in these alone."""
        return self.assistance if self.phase in (Phase.FLYING, Phase.LAND) else None

    @property
    def choosing(self) -> Assistance | None:
        """The same, while its candidate is where the drone would land. In manual mode, the pilot alone decides that."""
        assisting, steers = self.assisting, self.mode is not Mode.MANUAL or self.phase is Phase.LAND
        return assisting if assisting and assisting.choice and steers else None

    @property
    def refused(self) -> bool:
        return bool(self.assistance and self.assistance.choice is Choice.REFUSED)

    @property
    def press(self) -> Press | None:
        return self.assisting.press if self.assisting else None

    @property
    def reason(self) -> str:
        return self.assisting.reason if self.assisting else ""

    @property
    def toward_floor(self) -> bool:
        return self.reason == Reason.FLOOR
