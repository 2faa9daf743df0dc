"""Everything that crosses between the machines. Vectors are in the arena frame; times name their clock."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from alight import __version__
from alight.geometry import Quaternion, Vector
from alight.rig import MAX_CAMERAS, MAX_SPEED_MPS

Speed = Annotated[float, Field(ge=-MAX_SPEED_MPS, le=MAX_SPEED_MPS)]
Velocity = tuple[Speed, Speed, Speed]
STILL: Vector = (0.0, 0.0, 0.0)
GUIDED, LAND = "GUIDED", "LAND"
PositionSource = Literal["mocap", "flow", "gps"]  # what the autopilot navigates by. RTK counts as GPS


class Message(BaseModel):
    """What is sent or recorded: frozen, and validated as it is read."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, ser_json_bytes="base64", val_json_bytes="base64")


class Pose(Message):
    """Where the drone is, how it moves and how it is turned."""

    position: Vector
    velocity: Vector
    attitude: Quaternion


class Arena(Message):
    """Where the arena lies in the autopilot's local frame (north, west, up), when it navigates by itself."""

    origin: Vector
    heading: float  # of "away", in radians left of north
    age_s: float = Field(0.0, ge=0)  # since take-off
    doubt_m: float = Field(0.0, ge=0)  # the error that upsets may have left
    losses: int = 0  # how often the take-off point was lost in this flight, and the origin set anew


Upset = Literal["reset", "gps_jump", "gps_glitch", "ground_step"]


class Estimate(Message):
    """The autopilot's own estimate, in the arena and with its resets taken out."""

    time: float  # at which it was true, on the clock of the telemetry that carries it
    pose: Pose
    rates: Vector = STILL  # of roll, pitch and yaw
    clearance_m: float | None = None  # of the feet, by its rangefinder
    upsets: list[Upset] = Field(default_factory=list, max_length=4)  # of the last few seconds
    arena: Arena


class Request(StrEnum):
    """What the base station wants for now. It is a state, not an event, so a lost message loses nothing."""

    LISTEN = "listen"  # it has not heard what the drone is doing, so the companion goes on as if nothing had come
    IDLE = "idle"
    TAKE_OFF = "take_off"  # arm, then climb by `climb_m`
    FLY = "fly"
    SETTLE = "settle"  # come down, also if commands stop
    LAND_ALONE = "land_alone"  # the drone is not heard, or ignores its poses, so the base station cannot fly it
    LEVEL = "level"  # come down with a level attitude, which needs neither a position nor a heading


class Refuge(Message):
    """Firm ground to land on, when nobody can say where else."""

    spot: Vector
    way_m: float  # the least height of the feet on the straight way there
    at_once: bool = False  # the drone is all but on it, so waiting for poses would only let it drift off


class Emergency(Message):
    """A landing that faults have forced."""

    left_s: float  # until its deadline
    faults: dict[str, tuple[int | float, ...]] = Field(max_length=10)  # by name, with the values for their texts


class Command(Message):
    """What the base station asks of the drone in one tick."""

    request: Request = Request.IDLE
    velocity: Velocity = STILL
    climb_m: float = Field(0.0, ge=0, le=5)
    may_turn: bool = False  # to face forward. Never on the way down: the feet were placed for this heading
    located: bool = False  # the base station knows where the drone is; otherwise this command cannot fly it
    pose: Pose | None = None  # for an autopilot that navigates by motion capture
    pose_age_s: float = 0.0  # for which the base station's pose has been carried forward, through a gap
    estimate: Estimate | None = None  # the last of this flight, so that a companion that restarts keeps the arena
    refuge: Refuge | None = None  # for the companion, if this is the last located command that it gets
    emergency: Emergency | None = None  # for the companion's Memory


class Uplink(Message):
    """A command, with the times that show its age."""

    command: Command
    base_time: float
    companion_time: float | None  # the same instant by the base station's estimate, once it has one


class Landed(StrEnum):
    """The autopilot's own view of whether it is flying."""

    UNKNOWN = "unknown"
    ON_GROUND = "on_ground"
    IN_AIR = "in_air"
    TAKING_OFF = "taking_off"
    LANDING = "landing"


class AutopilotState(Message):
    """None is not yet reported, which is no reason to land."""

    mode: str
    armed: bool
    landed: Landed = Landed.UNKNOWN
    origin_set: bool = False
    checks_pass: bool = False  # its own, before arming
    estimator_healthy: bool | None = None
    position_sensor_healthy: bool | None = None  # it has lately had poses, flow or a GPS fix that it accepts
    position: Vector | None = None  # by its own estimate
    velocity: Vector | None = None  # likewise
    estimate: Estimate | None = None  # with flow or GPS, while it trusts its position
    battery_percent: int | None = None
    radio_live: bool | None = None
    throttle: float | None = None  # the safety pilot's stick, 0 to 1
    throttle_centred: bool | None = None  # within the dead zone in which ALT_HOLD keeps its height
    motors_stopped: bool = False  # by the radio's motor-stop switch
    firmware: str = Field("", max_length=20)  # such as 4.6.2
    silent_streams: list[str] = Field(default_factory=list, max_length=20)  # asked for, and absent or slow
    attitude: Vector | None = None  # roll, pitch and yaw in its own frame; the first two are its own sensors'
    system_id: int  # the companion's own
    parameters: dict[str, float] = Field(default_factory=dict, max_length=200)  # as in alight.parameters
    unsafe_settings: list[str] = Field(default_factory=list, max_length=200)  # what to change among those
    warning: str = Field("", max_length=500)  # its latest complaint, in its own words, for a few seconds


class Memory(Message):
    """What the companion keeps of a flight, so that a base station that restarts can carry on from there."""

    pose: Pose | None = None  # the last that it was sent
    refuge: Refuge | None = None
    emergency: Emergency | None = None


class Telemetry(Message):
    """What the companion reports of itself and of the autopilot."""

    time: float  # the companion's
    software: str = Field(__version__, max_length=40)
    echo: tuple[float, float] | None = None  # the newest uplink's `base_time`, and when it arrived
    position_source: PositionSource = "mocap"  # as companion.toml has it
    autopilot: AutopilotState | None = None  # None while it is silent
    stopped: bool = False  # whether the watchdog holds the drone until the base station stops asking for motion
    unposed_s: float = 0.0  # since the companion last had a pose for the autopilot
    memory: Memory | None = None  # while the autopilot is armed, or was when it was last heard
    closing: bool = False  # the companion was told to stop, and goes on only until the drone is down
    dropped: int = 0  # commands refused so far: stale, malformed or out of order
    cameras: list[str] = Field(default_factory=list, max_length=MAX_CAMERAS)  # the names in companion.toml
    camera_problems: dict[str, str] = Field(default_factory=dict, max_length=MAX_CAMERAS)
    mavlink: list[tuple[float, bytes]] = Field(default_factory=list)  # packets both ways since the last message

    @property
    def estimate(self) -> Estimate | None:
        return self.autopilot.estimate if self.autopilot else None


class PackedFrame(Message):
    """A CameraFrame, compressed by alight.link.frames."""

    time: float
    camera: str = Field("", max_length=20)  # its name
    width: int = Field(ge=1, le=1280)  # of the depth image
    height: int = Field(ge=1, le=720)
    depth: bytes
    color: bytes
    depth_lens: tuple[float, float, float, float]
    color_lens: tuple[float, float, float, float]
