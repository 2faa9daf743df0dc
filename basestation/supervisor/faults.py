"""Every fault, what the supervisor does about it, and what the pilot is told. detectors.py finds them."""

from enum import Enum, IntEnum

from basestation.messages import Alert, Output


class Reaction(IntEnum):
    """In flight, the gravest one present wins."""

    NONE = 0  # it matters only before take-off
    WARN = 1
    ALARM = 2  # flight goes on, but a take-off does not
    HOLD = 3
    RETURN = 4
    LAND = 5  # on firm ground; past a deadline, anywhere
    LAND_NOW = 6  # the same, sooner, and the pilot can only pause it
    DOWN = 7  # straight down, since it cannot be steered
    STOP = 8  # no motion can be trusted


class Fault(Enum):
    """A reaction in flight, whether it refuses take-off, and a text."""

    LANDING_ALONE = (
        Reaction.STOP,
        False,
        "The drone began to land by itself, after {} s on its own. Safety pilot: take over if it drifts.",
    )
    SOURCES_DIFFER = (
        Reaction.STOP,
        True,
        'The drone has autopilot.position = "{}", so {}. Correct one, and restart it.',
    )
    LINK_LOST = (
        Reaction.STOP,
        True,
        "No word from the drone for {:.2f} s (limit {} s). It stops, then lands by itself. Safety pilot: be ready.",
    )
    AUTOPILOT_SILENT = (
        Reaction.STOP,
        True,
        "The autopilot is silent. Check its power and cable. Safety pilot: be ready.",
    )
    POSE_LOST = (
        Reaction.STOP,
        True,
        "No tracking for {:.2f} s (limit {} s). It will land by itself. Check Vicon. Safety pilot: be ready.",
    )
    POSES_IGNORED = (
        Reaction.STOP,
        False,
        "The autopilot gets no poses, though they are sent. It lands by itself. Safety pilot: be ready.",
    )
    FLOW_LOST = (
        Reaction.STOP,
        True,
        "Optical flow is lost, so the drone will drift and land. Safety pilot: take over. Check light and texture.",
    )
    GPS_LOST = (
        Reaction.STOP,
        True,
        "The GPS has no fix. The drone lands by itself, and may drift. Safety pilot: take over.",
    )
    NO_ESTIMATE = (
        Reaction.STOP,
        True,
        "The autopilot gives no position. In flight it lands by itself. On the ground, wait, or read its message.",
    )
    WATCHDOG = Reaction.STOP, False, "The drone stopped itself because commands came late. Check the network."
    AGAINST_COMMAND = (
        Reaction.DOWN,
        True,
        "It moved against its commands. Safety pilot: take over. Then calibrate axes, and restart the base station.",
    )
    MOTORS_STOPPED = Reaction.DOWN, True, "The motor-stop switch was set. Release it only when the drone has disarmed."
    COMPANION_CLOSING = Reaction.LAND_NOW, True, "The drone's service was told to stop. Landing now."
    BATTERY_EMPTY = Reaction.LAND_NOW, True, "Battery at {}% (limit {}%). Landing now; then change it."
    ESTIMATOR = (
        Reaction.LAND_NOW,
        True,
        "The autopilot does not trust its position. Check tracking. Safety pilot: be ready.",
    )
    ARENA_LOST = (
        Reaction.LAND_NOW,
        False,
        "The take-off point is lost, so the fence no longer holds. Landing now. Safety pilot: be ready.",
    )
    CONTROLS_GONE = (
        Reaction.LAND,
        False,
        "No controls for {:.0f} s (limit {} s). Landing; reconnect them and press hold.",
    )
    NO_WAY_BACK = (
        Reaction.RETURN,
        False,
        "Every way back inside the fence is blocked, so the drone holds. Safety pilot: take over.",
    )
    OUTSIDE_FENCE = (
        Reaction.RETURN,
        True,
        "The drone is {:.2f} m outside the fence. It flies back if it can; on the ground, carry it in.",
    )
    CONTROLS_LOST = (
        Reaction.HOLD,
        True,
        "No gamepad or keyboard. Plug one in or open the cockpit, and in flight press hold there.",
    )
    GPS_JUMP = Reaction.HOLD, True, "The GPS jumped, and the autopilot may follow it sideways. Safety pilot: be ready."
    GPS_GLITCH = Reaction.HOLD, True, "The autopilot rejects its GPS, and may drift. Wait up to 15 s, or press land."
    HANDLED = Reaction.HOLD, True, "The drone was moved as its motors started. Set it down, and stand clear."
    NO_REFUGE = Reaction.ALARM, False, "No firm ground is known near here. Steer to some. Safety pilot: be ready."
    STILL_ARMED = (
        Reaction.ALARM,
        False,
        "Still armed {:.0f} s after touchdown (limit {:.0f} s). Stand clear. Safety pilot: stop the motors.",
    )
    RADIO_OFF = Reaction.ALARM, True, "The safety pilot's radio is not heard. Switch it on."
    THROTTLE = (
        Reaction.ALARM,
        True,
        "Safety pilot: your throttle is at {:.0%}. Centre it, or a takeover will sink or climb.",
    )
    POSITIONS_DIFFER = (
        Reaction.ALARM,
        True,
        "The autopilot's position is {:.2f} m from Vicon's (limit {} m). Wait, or reboot the autopilot.",
    )
    BATTERY_LOW = Reaction.WARN, True, "Battery at {}% (limit {}%). Land and change it."
    ESTIMATE_RESET = Reaction.WARN, True, "The autopilot's position or heading jumped. Alight has taken the jump out."
    GROUND_STEP = Reaction.WARN, False, "The ground's height changed sharply, which upsets optical flow. Fly slowly."
    DRIFT_AT_FENCE = (
        Reaction.WARN,
        False,
        "The position may have drifted {:.1f} m, and the fence is {:.1f} m away. Fly inward, or land.",
    )
    TOO_FAST_FOR_FLOW = (
        Reaction.WARN,
        False,
        "Optical flow limits you to {:.1f} m/s at this height. Climb to fly faster.",
    )
    BLIND = Reaction.WARN, True, "No camera sees ({}), so the assistant cannot steer. Check the cameras."
    CAMERA = Reaction.WARN, False, "The {} camera: {}."
    MODEL = Reaction.WARN, False, "The model failed or is late, so the assistant does not steer. Close other programs."
    AUTOPILOT_SAYS = Reaction.WARN, False, "Autopilot: {}"
    RECORDING = Reaction.WARN, False, "Recording: {}. Check the disk."
    DISK_LOW = Reaction.WARN, False, "Only {} MB is free for recordings (least {} MB). Move old ones elsewhere."
    UNFOCUSED = Reaction.WARN, False, "The keyboard is off because the cockpit has lost focus. Click its window."
    AT_FENCE = Reaction.WARN, False, "The fence is braking you, {:.1f} m away. Turn back."
    COCKPIT = Reaction.WARN, False, "The cockpit stalled or was closed. Flight goes on; open it again."
    DRONE_OFF = Reaction.NONE, True, "Waiting for the drone. If its battery is in, check the network and the keys."
    AUTOPILOT_OFF = Reaction.NONE, True, "Waiting for the autopilot. If it has started, check its cable and system id."
    TRACKING_SYSTEM = Reaction.NONE, True, "{}"
    COURSE = Reaction.NONE, True, "Course: {}"
    HEADING_UNPROVEN = (
        Reaction.NONE,
        True,
        "The tracked heading has not been proven with these settings. Run: alight calibrate axes --write",
    )
    FENCE_UNCONFIRMED = (
        Reaction.NONE,
        True,
        "Nobody has confirmed that this fence fits this room. Run: alight calibrate fence --write",
    )
    POSES_JUMP = (
        Reaction.NONE,
        True,
        "The tracking jumped or flipped {} times in {} s. Make the markers' pattern less symmetric.",
    )
    RIG = (
        Reaction.NONE,
        True,
        'The models do not suit this rig: {}. Set policy = "classical", or adapt them with alight train.',
    )
    CAMERA_NAMES = (
        Reaction.NONE,
        True,
        "companion.toml has the cameras {}, and basestation.toml has {}. Give both the same names.",
    )
    VERSIONS = Reaction.NONE, True, "The drone runs Alight {}, and the base station {}. Install the same on both."
    FIRMWARE = Reaction.NONE, True, "The autopilot runs Copter {} (least {}.{}). Upgrade it."
    FLOOR_HEIGHT = (
        Reaction.NONE,
        True,
        "{} at {:+.2f} m (limit {} m). Correct the marker offset: alight calibrate axes",
    )
    UNSAFE_SETTING = Reaction.NONE, True, "Autopilot settings: {}."
    STREAMS = Reaction.NONE, True, "The autopilot sends {} slowly or not at all. Wait, or raise the line's baud rate."
    LINK_SLOW = Reaction.NONE, True, "The link's round trip is {:.2f} s (limit {} s). Use 5 GHz with power saving off."
    POSE_SPARSE = (
        Reaction.NONE,
        True,
        "Poses come at {:.0f} Hz (least {}) with gaps of {:.2f} s (limit {} s). Check the markers and the network.",
    )
    FRAMES_SPARSE = Reaction.NONE, True, "Only {:.0f} frames a second arrive (least {}). Check USB 3 and the network."
    DEPTH_FILL = (
        Reaction.NONE,
        False,
        "The {} camera ranges {:.0%} of its view (least {:.0%}). Clean it, and check its emitter.",
    )
    MACHINE_SLOW = Reaction.NONE, True, "A tick takes {:.0f} ms here (limit {:.0f} ms). Close other programs."
    AUTOPILOT_NOT_READY = (
        Reaction.NONE,
        True,
        "The autopilot's own checks have not passed yet. Wait, or read its message.",
    )
    BATTERY_UNKNOWN = (
        Reaction.NONE,
        True,
        "The autopilot reports no battery level. Give BATT_MONITOR a current sensor, and set BATT_CAPACITY.",
    )
    NOT_GUIDED = Reaction.NONE, True, "The autopilot is in {}. Safety pilot: select GUIDED to consent."
    NO_HEADROOM = Reaction.NONE, True, "Only {:.2f} m to climb under the fence (least {} m). Start lower."
    UNMAPPED = Reaction.NONE, False, "{} is no gamepad that Alight knows. Run: alight calibrate gamepad"
    TILTED = Reaction.NONE, True, "The drone is tilted by {:.0f}° (limit {}°). Stand it on level ground."
    MOVING = Reaction.NONE, True, "The drone has not stood still for {} s. Set it down, and stand clear."
    STICKS = Reaction.NONE, True, "A stick is at {:.2f} m/s (limit {} m/s). Centre both."

    def __init__(self, reaction: Reaction, refuses_take_off: bool, text: str) -> None:
        self.reaction, self.refuses_take_off, self.text = reaction, refuses_take_off, text

    def alert(self, armed: bool, *values: object) -> Alert:
        return Alert(name=self.name, text=self.text.format(*values), urgent=armed and self.reaction > Reaction.WARN)


Finding = tuple[Fault, tuple[object, ...]]  # a fault, and the values for its text


def faults_in(output: Output) -> list[Fault]:
    """Those present now, the gravest first. A recording from another release may name others, which are left out."""
    return [Fault[alert.name] for alert in output.alerts if alert.name in Fault.__members__ and not alert.past]
