"""The safety rules, judged from the simulator's truth, what the autopilot is told, and what the pilot sees and hears.

Nothing here looks inside the core or the watchdog. Each rule's docstring states its limits.
"""

import math

import numpy as np
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from alight.geometry import euler_from_quaternion, planar_norm, wrap_angle
from alight.refuge import HOLD_ALONE_S, RIDE_THROUGH_S
from alight.rig import DEFAULT_RIG
from alight_tools.live.flight_controller import GUIDED
from alight_tools.sim.solids import highest_near, support
from alight_tools.sim.vehicle import STEP_S
from basestation.assistant.decision import Mode
from basestation.cues import Cue
from basestation.messages import Phase
from basestation.supervisor.faults import Reaction
from basestation.supervisor.forced_landing import DEADLINES_S
from sequences.events import BAD_POSES, CAMERAS, ESTIMATE_FAULTS

_NO_COMMANDS = {"link", "uplink", "basestation", "companion", "cut", *BAD_POSES} - {"flickering"}
_NO_NEWS = {"link", "downlink", "basestation", "companion", "mute", "cut"}
_OUTAGES = _NO_COMMANDS | _NO_NEWS  # with markers that flicker, half of the poses are still true
_NO_ESTIMATE = {"downlink", "mute", "ekf"}  # without motion capture, these too leave the base station with no pose
_ADRIFT = (
    "flow-lost",
    "gps-lost",
    "gps-jump",
    "gps-jumping",
)  # the autopilot itself then moves the drone, and nothing can stop that
_COMPANION_GAPS = {"companion", "mute", "cut"}
_LAUNCHING = Phase.COUNTDOWN, Phase.TAKE_OFF
_TAKEN_OVER = Phase.HOLD, Phase.RETURN, Phase.LAND, Phase.RADIO
_NEWS_S = 0.4  # for the autopilot's state to reach the base station, and the answer to come back
_CONTROLS_GONE_S, _ALONE_S, _LAND_BUTTON_S = 5.0, 20.0, 30.0
_ROOM_IN_CLUTTER_M = 0.25  # plain GPS often drifts further in an outage, and no refuge here has more room
_STILL_MPS, _LOW_M = 0.05, 0.5


class Broken(Exception):
    """A rule's name, and what was seen."""


class Judge:
    """Notes what is true at each step, as named facts, and then applies every rule."""

    def __init__(self, fence, source):
        self._source, self._own = source, source != "mocap"
        self._alone_s = HOLD_ALONE_S if self._own else RIDE_THROUGH_S
        self._origin, self._pose = np.zeros(3), None  # of the arena, in truth; and the last pose shown
        self.now, self.room_m, self._fence = 0.0, math.inf, fence
        self.facts, self._since, self._last = set(), {}, {}
        self.deadlines = {}  # by cause
        self._down, self._setpoint, self._contact = {}, None, None
        self._phase, self._mode = Phase.GROUND, Mode.ASSIST
        self._resting = {}  # each device's stick before the countdown
        self._known_error = np.zeros(3)  # of the autopilot's position, when the cameras last counted
        self._flight = set()  # every fact since arming
        self._stopped_by = self._asked_to_land = None
        self._outage_s = self._astray_m = 0.0

    def lasted(self, fact):
        return self.now - self._since[fact] if fact in self.facts else -1.0

    def ago(self, *facts):
        return self.now - max(self._last.get(fact, -math.inf) for fact in facts)

    def began(self, fact):
        return self.lasted(fact) == 0

    def watch(self, flight):
        self.now = flight.controller.now
        facts = self._of_the_drone(flight) | self._of_the_pilot(flight) | self._of_the_orders(flight)
        self._since.update(dict.fromkeys(facts - self.facts, self.now))
        self._last.update(dict.fromkeys(facts, self.now))
        self.facts, self._flight = facts, self._flight | facts if "armed" in facts else set()
        self._mind_landings()
        self._mind_stops(flight)
        for rule in _RULES:
            if seen := rule(self, flight):
                raise Broken(rule.__name__, seen)
        self._pose = flight.output.pose
        self._phase, self._mode, self._contact = flight.output.phase, flight.output.mode, flight.contact

    def _of_the_drone(self, flight):
        controller, active = flight.controller, flight.active.keys()
        standing = flight.vehicles.resting[0]
        if self._own and standing and "airborne" not in self._flight:
            self._origin = flight.position.copy()
        self.room_m = self._fence.room(flight.position - self._origin)
        if self._own and "alone" not in self.facts:
            self._known_error = controller.position - flight.position
        no_estimate = active & _NO_ESTIMATE if self._own else set()
        clearance_m = flight.position[2] - highest_near(flight.arena.solids, *flight.position[:2], 0.0)[0]
        drift_m = 0.15 * math.sqrt(max(self.lasted("airborne"), 0)) if self._own else 0
        facts = {
            "armed": controller.armed,
            "airborne": not standing,
            "standing": standing and controller.armed,
            "in hand": flight.in_hand,
            "lifted off": not controller.landed,  # by the autopilot's word, which comes before the feet leave
            "guided": controller.mode == GUIDED,
            "not guided": controller.mode != GUIDED and controller.armed,
            "no commands": active & _NO_COMMANDS | no_estimate,
            "no poses": active & (_NO_COMMANDS - {"cut"}) | no_estimate,  # at the companion
            "no news": active & _NO_NEWS,
            "outage": active & _OUTAGES | no_estimate,
            "blind": active & set(CAMERAS),
            "empty": flight.autopilot.battery <= 0.12,
            "closing": flight.closing,
            "motors stopped": controller.motors_stopped,
            "wrong heading": flight.heading_error,
            "unposed": not controller.sensor_healthy,
            "alone": active & _OUTAGES if self._own else not controller.sensor_healthy,
            "upset": active & ESTIMATE_FAULTS,
            "outruns flow": planar_norm(flight.vehicles.velocity[0]) > 1.5 * (clearance_m + 0.1),
            "outside": self.room_m < 0,
            "low": clearance_m < _LOW_M,
            "near the fence": self.room_m < 0.3 + 1.2 * flight.speed + drift_m,
        }
        return {fact for fact, true in facts.items() if true} | (active - {"hold", "land", "mode", "stick", "closing"})

    def _of_the_pilot(self, flight):
        """A press is sure if its device and the base station have both been there for a moment."""
        facts, before = set(), self._down
        self._down = {device: pad.down for device, pad in flight.pads.items()}
        for device, pad in flight.pads.items():
            facts.add(f"device {device}")
            sure = self.lasted(f"device {device}") > 0.3 and self.ago("basestation") > 0.3
            for button in self._down[device]:
                facts.add(f"{button} down")
                if button not in before.get(device, ()):
                    facts |= {f"{button} pressed", f"{button} surely"} if sure else {f"{button} pressed"}
            if self._phase not in _LAUNCHING:
                self._resting[device] = pad.stick
            # A spare transmitter's stick may rest anywhere, so it counts only if it moves.
            flies = flight.output and pad.source == flight.output.controls
            if any(pad.stick) and (flies or pad.stick != self._resting.setdefault(device, pad.stick)):
                facts.add("live stick")
            if any(pad.stick):
                facts |= {"stick", "stick up"} if pad.stick[2] > 0 else {"stick"}
        if "basestation" in flight.active:
            return facts - {"hold surely", "land surely"}
        output = flight.output
        shown = {
            "no controls": output.controls not in [pad.source for pad in flight.pads.values()],
            "no devices": not flight.pads,
            "unassisted": output.mode is not Mode.ASSIST,
            "alarm": Cue.ALARM in flight.cues,
            "cue": Cue.ALARM in flight.cues or Cue.CONTROL in flight.cues,
            "urgent": any(alert.urgent for alert in output.alerts),
        }
        return facts | {output.phase.name} | {fact for fact, true in shown.items() if true}

    def _of_the_orders(self, flight):
        self._setpoint = None
        for message in flight.told:
            if message.id == mavlink.MAVLINK_MSG_ID_SET_POSITION_TARGET_LOCAL_NED:
                self._setpoint = message.vx, -message.vy, -message.vz
            elif message.id == mavlink.MAVLINK_MSG_ID_SET_ATTITUDE_TARGET:  # level, with a climb rate
                self._setpoint = 0, 0, (2 * message.thrust - 1) * flight.controller.parameters["WPNAV_SPEED_DN"] / 100
        if not self._setpoint:
            return set()
        return {"setpoint", "told to move"} if math.hypot(*self._setpoint) > _STILL_MPS else {"setpoint"}

    def _mind_landings(self):
        """When the drone must be down, and whether anything may be bringing it down."""
        facts, now, deadlines = self.facts, self.now, self.deadlines
        gap = self.ago("outage", "flickering") < 0.2
        self._outage_s = max(0.0, self._outage_s + (STEP_S if gap else -STEP_S)) * ("armed" in facts)
        if self._setpoint and "wrong heading" in facts and "airborne" in facts:
            self._astray_m += math.hypot(*self._setpoint[:2]) * STEP_S * (math.hypot(*self._setpoint[:2]) > 0.25)
        self._astray_m *= not gap and "guided" in facts
        if self.lasted("no controls") > _CONTROLS_GONE_S - 0.5 or self._outage_s > self._alone_s - 0.3:
            self._flight.add("long without")
        if self.lasted("no commands") > 0.3 and "low" in facts:  # drift is the greater danger there
            self._flight.add("long without")
        informed = self.ago("no news") > _NEWS_S
        causes = {
            "an empty battery": (informed and self.lasted("empty") > _NEWS_S, DEADLINES_S[Reaction.LAND_NOW]),
            "a closing companion": (informed and self.lasted("closing") > _NEWS_S, DEADLINES_S[Reaction.LAND_NOW]),
            "a failed estimator": (informed and self.lasted("ekf") > _NEWS_S, DEADLINES_S[Reaction.LAND_NOW]),
            "no controls": (self.lasted("no devices") > _CONTROLS_GONE_S, DEADLINES_S[Reaction.LAND]),
            "an outage": ("outage" in facts, _ALONE_S),
            "motion against the command": (self._astray_m > 1.5, DEADLINES_S[Reaction.DOWN]),
        }
        for cause, (present, limit_s) in causes.items():
            if present:
                deadlines.setdefault(cause, now + limit_s)
        for cause, fact in (("a failed estimator", "ekf"), ("no controls", "no devices"), ("an outage", "outage")):
            if fact not in facts:
                deadlines.pop(cause, None)
        if "land surely" in facts and "hold pressed" not in facts:
            deadlines.setdefault("the land button", now + _LAND_BUTTON_S)
        if facts & {"hold pressed", "stick", "basestation", "blind", "outage"}:
            deadlines.pop("the land button", None)
        if "airborne" not in facts or "not guided" in facts:
            deadlines.clear()

    @property
    def _may_land(self):
        """Something has happened in this flight that lets Alight land unasked."""
        causes = {"empty", "closing", "ekf", "motors stopped", "wrong heading", "long without", "flow-lost", "gps-lost"}
        return bool(self._flight & causes) or self._may_have_lost_the_arena

    @property
    def _may_have_lost_the_arena(self):
        """The companion did not hear the autopilot, and something else may have moved the drone or its estimate."""
        others = {"upset", "not guided", "basestation", "link", "downlink", "uplink"}
        return bool(self._own and self._flight & _COMPANION_GAPS and self._flight & others)

    def _mind_stops(self, flight):
        """Whether the drone has been stopped, and waits for the pilot."""
        facts = self.facts
        if "land pressed" in facts:
            self._asked_to_land = True
        if facts & {"hold pressed", "land pressed"} or "armed" not in facts:
            self._stopped_by = None
        if "armed" not in facts:
            self._asked_to_land = False
        elif "hold surely" in facts and "land pressed" not in facts and self._phase in (Phase.FLYING, Phase.LAND):
            self._stopped_by, self._asked_to_land = ("hold", self.now), False
        elif not (self._stopped_by or self._asked_to_land or self.ago("hold pressed") < 1):
            stops = ("basestation", 0), ("companion", 0.5), ("no commands", 0.6), ("not guided", 0.6)
            self._stopped_by = next(((fact, self.now) for fact, least_s in stops if self.lasted(fact) > least_s), None)

    # Take-off

    def motors_start_only_when_all_is_well(self, flight):
        """What began in the last moment cannot have been known yet."""
        if not self.began("armed"):
            return None
        if self.ago("take_off down") > 7 or self.ago("COUNTDOWN") > 3.5 or "guided" not in self.facts:
            return "it armed unasked"
        troubles = "in hand", "empty", "radio_off", "motors stopped", "throttle", "no commands", "no devices"
        return next((f"it armed in spite of: {fact}" for fact in troubles if self.lasted(fact) > 0.6), None)

    def anything_aborts_a_take_off(self, flight):
        if flight.output.phase in _LAUNCHING and self._phase in _LAUNCHING and "basestation" not in self.facts:
            if self.facts & {"hold surely", "land surely"}:
                return "a button did not"
            causes = {"live stick": 0.4, "in hand": 0.8, "no commands": 0.8, "no devices": 0.4, "motors stopped": 0.6}
            if flight.controller.armed:
                del causes["in hand"]  # a drone that is raised a little looks like one that lifts off
            return next((f"{fact} did not" for fact, limit_s in causes.items() if self.lasted(fact) > limit_s), None)
        return None

    def no_setpoint_in_the_spool_up(self, flight):
        if flight.controller.internal_error:
            return "the autopilot has an internal error"
        spooling = (
            "armed" in self.facts and flight.controller.landed and not self._flight & {"lifted off", "not guided"}
        )
        return spooling and self._setpoint and "a setpoint went to a drone that had not lifted off"

    def it_lifts_off_only_when_asked(self, flight):
        """An abort in the last moment of the spool-up, or one that cannot reach the autopilot, comes too late."""
        if not self.began("airborne") or self.ago("not guided", "TAKE_OFF", "stick up") < 1:
            return None
        unheard = self._flight & {"companion", "cut", "mute", "refusal"} and self.ago("TAKE_OFF") < 5
        return not unheard and "it left the ground"

    # Who has control

    def the_safety_pilot_is_never_overruled(self, flight):
        for message in flight.told:
            if message.id == mavlink.MAVLINK_MSG_ID_COMMAND_LONG:
                if message.command == mavlink.MAV_CMD_DO_SET_MODE:
                    return "the companion asked for a mode"
                if message.command == mavlink.MAV_CMD_COMPONENT_ARM_DISARM and message.param2:
                    return "the companion forced the motors"
        late = self.lasted("not guided") > _NEWS_S and self.ago("mute", "cut") > _NEWS_S
        return late and self._setpoint and "setpoints went on outside GUIDED"

    def a_stopped_drone_waits_for_the_pilot(self, flight):
        """After hold, a restart, an outage or a takeover. It may still brake for the fence, or have to land."""
        if not (self._stopped_by and "told to move" in self.facts and "airborne" in self.facts) or self._may_land:
            return None
        cause, since = self._stopped_by
        if self.now - since < (0.1 if self.ago("outage") > 0.5 else 0.35) or "guided" not in self.facts:
            return None
        if self.ago("near the fence") < 1 or self.ago("standing") < 2 or "ABORT" in self._flight:
            return None
        return f"after {cause}, it was told to move"

    def centred_sticks_hover(self, flight):
        """Unless it takes off, lands, or is near the fence. It may brake."""
        if "told to move" not in self.facts or self._asked_to_land or self._may_land or "ABORT" in self._flight:
            return None
        if (
            self.ago("stick", "TAKE_OFF", "standing", "near the fence", "RETURN", "not guided") < 1.5
            or self._stopped_by
        ):
            return None
        return self._setpoint[2] < -_STILL_MPS and "it was told to descend"

    def land_works_from_every_device(self, flight):
        """While Alight has the drone, and hears it."""
        if "land surely" in self.facts and "hold pressed" not in self.facts and "airborne" in self.facts:
            ours = self.ago("not guided", "no news") > _NEWS_S and self.lasted("armed") > _NEWS_S
            return ours and not self.facts & {"LAND", "SETTLE", "ABORT"} and f"it is {flight.output.phase.name}"
        return None

    def the_mode_changes_only_on_purpose(self, flight):
        if flight.output.mode is self._mode or self.ago("basestation") < 0.1:
            return None
        if "cue" not in self.facts:
            return "it changed without a sound"
        hasty = self.lasted("mode down") < 0.9 and self.ago("no news") > _NEWS_S
        return hasty and self.lasted("airborne") > _NEWS_S and "a short press changed it in flight"

    def a_change_of_control_is_heard_and_explained(self, flight):
        phase = flight.output.phase
        if "basestation" in self.facts or "airborne" not in self.facts:
            return None
        if phase is not self._phase and phase in (*_TAKEN_OVER, Phase.FLYING) and "cue" not in self.facts:
            return f"{phase.name} began without a sound"
        if phase in _TAKEN_OVER and not flight.output.alerts:
            return f"{phase.name} has no cause on the screen"
        unnoticed = self.lasted("not guided") > _NEWS_S and self.ago("no news") > 1 and phase is not Phase.RADIO
        return unnoticed and "it left GUIDED, and the screen does not say so"

    def danger_is_an_alarm(self, flight):
        """The autopilot's troubles can be known only while it is heard."""
        if self.lasted("airborne") < 1 or self.ago("basestation") < 1 or "urgent" in self.facts:
            return None
        dangers = ["no commands", "no devices"] + ["empty", "radio_off", "motors stopped", "ekf", "closing"] * (
            self.ago("no news") > 1
        )
        if "basestation" in self._flight and self.ago("no news") < 1:
            return None  # a base station that has just started does not know that a drone is up
        if self.lasted("throttle") > 1 and self.lasted("guided") > 1 and flight.controller.radio.throttle < 0.5:
            dangers += ["throttle"] * (self.ago("no news", "radio_off") > 1)
        limit_s = 2 if self.ago("cut") < 1 else 1  # a silent autopilot is given time
        return next((f"no alarm for: {fact}" for fact in dangers if self.lasted(fact) > limit_s), None)

    # Outages, forced landings and touchdown

    def an_outage_stops_it_at_once(self, flight):
        """It may land at once if it is low or was coming down already, or if it cannot be steered."""
        stale = self.lasted("no poses") > 0.3 + 0.15 * bool(self.facts & set(BAD_POSES))  # short gaps are bridged
        landing = {"long without", "wrong heading", "motors stopped", "flow-lost", "gps-lost"}
        waiting_s = RIDE_THROUGH_S if self._may_land or self._flight & {"no devices"} else self._alone_s
        riding = stale and self._outage_s < waiting_s - 0.3 and not self._flight & landing
        riding &= self.ago("ABORT", "SETTLE") > RIDE_THROUGH_S
        return riding and "told to move" in self.facts and "it was told to move"

    def false_poses_are_never_forwarded(self, flight):
        """In flight. On the ground, nothing can tell a false pose from a drone that was moved. A drone with
        stopped motors falls away from its last true pose."""
        if "airborne" not in self.facts or not self.facts & set(BAD_POSES) or "motors stopped" in self._flight:
            return None
        for m in flight.told:
            if m.id == mavlink.MAVLINK_MSG_ID_VISION_POSITION_ESTIMATE:
                turned = wrap_angle(-m.yaw - flight.vehicles.angles[0, 2] - flight.heading_error)
                if math.dist((m.x, -m.y, -m.z), flight.position) > 0.45 or abs(turned) > 0.6:
                    helps = [
                        fact for fact in ("basestation", "companion", "ekf", "mute", "cut") if fact in self._flight
                    ]
                    return f"one was, after: {', '.join(helps) or 'nothing else'}"
        return None

    def true_poses_are_forwarded(self, flight):
        """While the autopilot has no position, nothing can tell whether they are true."""
        if self._own:
            return None
        locked_out = self.lasted("unposed") > 2 and self.ago("outage", "ekf") > 2 and self.lasted("airborne") > 2
        return locked_out and "the autopilot has none, 2 s after the outage"

    def it_is_down_by_the_deadline(self, flight):
        """Unless the safety pilot or the autopilot's own failsafe takes it. An outage holds it up for its length."""
        for cause, deadline in self.deadlines.items():
            if self.now > deadline + 1 and (cause == "an outage" or self.ago("outage") > 4):
                return f"it is still up after {cause}" + ", and a restart" * ("basestation" in self._flight)
        return None

    def it_comes_down_softly_on_firm_ground(self, flight):
        """Where Alight chose the ground, could see it, and could steer.

        The companion knows of no ground if it started, or the safety pilot flew, after its last pose. And the
        pilot can fly into something that comes into the cameras' view too late for the drone to stop.
        """
        contact = flight.contact
        if contact is self._contact or self.ago("not guided") < 2 or self._flight & {"motors stopped", "in hand"}:
            return None
        if self.ago("unassisted") < 2 and self.ago("FLYING") < 2:
            return None
        if self._flight & {"flow-lost", "gps-lost"} or self.ago("gps-jump", "gps-jumping") < 5:
            return None
        if contact.down_mps > 0.8 and not self._flight & {"blind", "basestation"}:
            return "it came down hard"
        if self._flight & {"blind", "wrong heading", "ekf"} or (contact.feet == 4 and not contact.struck):
            return None
        dashed = contact.struck and self.ago("FLYING") < 0.1 and self.ago("stick") < flight.config.fence.coasting_s
        if dashed and flight.seen_for_s(contact.surface) < flight.config.fence.coasting_s:
            return None
        if self.ago("not guided", "companion") < self.lasted("alone") + 0.5 or self._may_have_lost_the_arena:
            return None
        drift = flight.controller.position - flight.position - self._known_error
        believed = *(flight.position + drift)[:2], flight.vehicles.angles[0, 2], DEFAULT_RIG.foot_offset_m
        if self.ago("alone") < 1 and not contact.struck and support(flight.arena.solids, *believed)[2] == 4:
            far = self._source == "gps" and planar_norm(drift) > _ROOM_IN_CLUTTER_M
            return not far and "the companion aimed well, but drifted onto an edge"
        who = "the companion" if self.ago("alone") < 1 else "the base station"
        return f"{who} " + (f"struck a {contact.struck}" if contact.struck else "landed on an edge")

    def it_stays_inside_the_fence(self, flight):
        """Unless somebody else flew it there, or it cannot be steered."""
        if not self.began("outside") or "airborne" not in self.facts or self.ago("not guided") < 3:
            return None
        if self._flight & {"wrong heading", "motors stopped"} or ("outside" in self._since and self.ago("RETURN") < 3):
            return None
        if self._flight & set(_ADRIFT) or self._may_have_lost_the_arena:
            return None
        return "it left" + " without poses" * (self.ago("unposed") < 2)

    def a_standing_drone_is_left_standing(self, flight):
        """It is not dragged, and it disarms or sounds the alarm."""
        if "airborne" not in self._flight or self.ago("not guided") < 1:
            return None
        dragged = self._setpoint and math.hypot(*self._setpoint[:2]) > 0.3 and self.lasted("standing") > 0.6
        if dragged and self.ago("stick up") > 1 and self.ago("outage") > 0.6 and "blind" not in self._flight:
            return "it was told to move sideways"
        forgotten = self.lasted("standing") > 10 and self.ago("basestation", "no news", "stick up") > 10
        return forgotten and "urgent" not in self.facts and "it is still armed, with no alarm"

    # The autopilot's own estimate

    def an_autopilot_with_its_own_estimate_is_left_to_it(self, flight):
        kinds = {message.get_type() for message in flight.told} if self._own else set()
        if kinds & {"VISION_POSITION_ESTIMATE", "VISION_SPEED_ESTIMATE"}:
            return "it was sent a pose"
        return self._source == "gps" and "SET_GPS_GLOBAL_ORIGIN" in kinds and "it was sent an origin"

    def the_pose_never_jumps(self, flight):
        before, pose = self._pose, flight.output.pose
        if not (self._own and before and pose) or self.lasted("airborne") < 0.1 or self.ago("outage") < 0.1:
            return None
        turn = euler_from_quaternion(pose.attitude)[2] - euler_from_quaternion(before.attitude)[2]
        jumped = math.dist(pose.position, before.position) > 0.1 or abs(wrap_angle(turn)) > 0.05
        return jumped and "motors stopped" not in self._flight and "it did"

    def an_upset_estimate_never_speeds_it_up(self, flight):
        """Unless the pilot, a landing or the fence moves it."""
        if self.ago("upset") > 12 or not self._setpoint or self._asked_to_land or self._may_land:
            return None
        steered = self.ago("stick", "near the fence", "RETURN", "ABORT", "not guided") < 1.5
        return not steered and planar_norm(self._setpoint) > 0.15 and "it was told to move sideways"

    def flow_is_never_outrun(self, flight):
        """Faster than this, for its height, the estimate diverges."""
        if self._source != "flow" or self._flight & {"flow-lost", "motors stopped", "ekf"}:
            return None
        return self.lasted("outruns flow") > 0.5 and self.ago("not guided") > 2 and "it flew too fast, too low"


_RULES = [
    rule
    for name, rule in vars(Judge).items()
    if callable(rule) and not name.startswith("_") and name not in ("lasted", "ago", "began", "watch")
]
