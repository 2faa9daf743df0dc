"""What the cockpit says, on the screen and aloud."""

from alight.link.messages import LAND
from basestation.assistant.decision import ANSWER, HOLDING, STEERING, Mode, Reason
from basestation.cockpit.spot import find_spot
from basestation.course.blinding import SAFETY_REASONS
from basestation.course.messages import CourseStatus, Entry, Result
from basestation.course.scoring import TAKEOVER
from basestation.display import Display
from basestation.messages import Output, Phase
from basestation.supervisor.faults import Fault, faults_in
from basestation.supervisor.notices import Notice

TAKEOVERS = {
    Phase.ABORT: "Take-off cancelled",
    Phase.HOLD: "Holding",
    Phase.RETURN: "Returning inside the fence",
    Phase.LAND: "Landing by itself",
    Phase.RADIO: "The safety pilot has control",
}
# Short, since the pilot is busy.
_SPOKEN_REASONS = {
    Reason.BRAKING: "Something in the way",
    Reason.CLEARING: "Stepping aside",
    Reason.IN_PLACE: "Landing here",
    Reason.FLOOR: "Floor below",
    Reason.EDGE: "Edge below",
    Reason.SLOPE: "Slope below",
    Reason.TOO_SMALL: "Too small to land on",
    Reason.TOO_FAST: "Slow down",
    Reason.TOO_CLOSE: "Too close. Move away",
    Reason.BLOCKED: "Blocked. Climb",
    Reason.OBSTRUCTED: "Platform not clear",
    Reason.DISTURBED: "Something moved below",
    Reason.UNSEEN_WAY: "Cannot see the way. Climb",
    Reason.ASKING: f"Cannot see the ground. To land, {ANSWER}",
    Reason.UNSEEN: "Landing slowly",
}
_NAMING_THE_SPOT: dict[str, str] = {
    Reason.PILOT: "push down to land on {}",
    Reason.STEERING: "steering to {}",
    Reason.LANDING: "landing on {}",
}
_ANSWERS = {
    "no_platform": "No platform in reach that way",
    "refused": "Platforms refused",
    "allowed": "Platforms allowed",
}
_SPOKEN_ALERTS = {
    Fault.LANDING_ALONE: "Landing by itself. Safety pilot, watch it",
    Fault.LINK_LOST: "Link lost. Safety pilot, be ready",
    Fault.WATCHDOG: "Link late",
    Fault.AUTOPILOT_SILENT: "Autopilot silent. Safety pilot, be ready",
    Fault.POSE_LOST: "Position lost. Safety pilot, be ready",
    Fault.AGAINST_COMMAND: "Not obeying. Safety pilot, take over",
    Fault.MOTORS_STOPPED: "Motor stop. Leave the switch on",
    Fault.STILL_ARMED: "Still armed. Safety pilot, stop the motors",
    Fault.NO_REFUGE: "No firm ground. Safety pilot, be ready",
    Fault.COMPANION_CLOSING: "The drone is shutting down",
    Fault.THROTTLE: "Safety pilot, centre your throttle",
    Fault.POSITIONS_DIFFER: "Positions differ. Safety pilot, be ready",
    Fault.POSES_IGNORED: "Position fault. Landing by itself",
    Fault.ESTIMATOR: "Position fault. Safety pilot, be ready",
    Fault.NO_WAY_BACK: "No way back. Safety pilot, take over",
    Fault.BATTERY_EMPTY: "Battery empty",
    Fault.BATTERY_LOW: "Battery low",
    Fault.CONTROLS_LOST: "Controls lost",
    Fault.RADIO_OFF: "Safety radio lost",
    Fault.BLIND: "No camera sees",
}
_RESULTS: dict[Result | None, str] = {
    None: "Landed",
    "safe": "Safe",
    "too fast": "Too fast",
    "on an edge": "On an edge",
    "missed": "Missed",
    "wrong platform": "Wrong platform ({})",
    "floor": "On the floor",
    "other surface": "On something else",
    "crash": "Crashed",
}
SILENT_STATION = "Base station lost. Safety pilot, be ready"


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def _told_reason(display: Display) -> str:
    """What the assistant is doing tells where the drone is, so by eye only what safety needs is told."""
    reason = display.output.reason
    return reason if display.aids or reason in SAFETY_REASONS else ""


def who(display: Display) -> str:
    output = display.output
    if output.phase is Phase.FLYING and not display.standing.briefing.blind:
        if _told_reason(display) in STEERING:
            return "Assistant is steering"
        if output.reason == Reason.BRAKING:
            return "Assistant is braking"
        if output.reason in HOLDING and output.mode is Mode.ASSIST:
            return "Assistant is holding"
    if Fault.LANDING_ALONE in faults_in(output):
        return TAKEOVERS[Phase.LAND]
    if output.phase is Phase.RADIO and output.autopilot_mode == LAND:
        return "The autopilot is landing"
    return TAKEOVERS.get(output.phase, output.phase)


def why(display: Display) -> str:
    output, reason = display.output, _told_reason(display)
    may_have_throttle = output.mode is Mode.HORIZONTAL or display.standing.briefing.blind
    if may_have_throttle and output.phase is Phase.FLYING:  # then nothing holds the drone but the pilot
        reason = reason.replace("holding", "let go")
    if output.press and output.press.result == "no_platform" and reason not in HOLDING:
        reason = answer(display) or reason
    elif (spot := find_spot(display)) and (output.phase is Phase.FLYING or reason in STEERING):
        reason = _NAMING_THE_SPOT.get(reason, reason).format(
            f"{spot.words}, as you chose" if spot.named else spot.words
        )
    reason = _for_the_controls(reason, output)
    return f"{sentence_case(reason)}. {output.prompt}" if reason else output.prompt


def answer(display: Display) -> str:
    """To the latest press, unless that named a platform."""
    result = display.output.press.result if display.output.press else ""
    return "" if result == "no_platform" and not display.aids else _ANSWERS.get(result, "")


def _for_the_controls(phrase: str, output: Output) -> str:
    """While it lands by itself the stick cannot let go, so the land button answers."""
    return phrase.replace(ANSWER, "press land again") if output.phase is Phase.LAND else phrase


def task(standing: CourseStatus) -> str:
    briefing = standing.briefing
    if standing.form:
        return "Questions"
    if briefing.target:
        return f"{'Practice' if briefing.practice else 'Landing'} {briefing.done + 1}: platform {briefing.target.name}"
    return "Course complete" if briefing.course else ""


def verdict(entry: Entry) -> str:
    if entry.blind:
        return "The last landing was voided." if entry.voided else "The last landing was recorded."
    score = entry.score
    result = "Voided" if entry.voided else _RESULTS[score.result].format(score.platform)
    where = "" if score.error_m is None else f", {100 * score.error_m:.0f} cm from the middle"
    side = {"undershoot": " (short)", "overshoot": " (long)"}.get(score.miss or "", "")
    return f"{result}{where}{side}, at {score.down_mps:.2f} m/s."


def assistance(entry: Entry) -> str:
    score, deeds = entry.score, []
    if score.mode == TAKEOVER:
        return "It was landed for you."
    if score.assistance_m >= 0.02:
        deeds.append(f"corrected your stick by {100 * score.assistance_m:.0f} cm")
    if score.braking_mps >= 0.05:
        deeds.append(f"slowed the touchdown by {score.braking_mps:.1f} m/s")
    return f"The assistant {' and '.join(deeds)}." if deeds else "That was all you."


def spoken(display: Display) -> list[str]:
    """All that is worth saying now, the most urgent first. Each is said when it begins."""
    output, standing = display.output, display.standing
    names = [alert.name for alert in output.alerts if not alert.past]
    news = [f"{output.mode.capitalize()} mode"] if Notice.MODE.name in names else []
    if output.phase is Phase.COUNTDOWN and not output.armed:
        return ["Stand clear"]
    if not output.armed:
        return [*news, task(standing)] if output.ready and task(standing) else news
    phrases = [phrase for name in names for fault, phrase in _SPOKEN_ALERTS.items() if fault.name == name]
    if output.phase in TAKEOVERS:
        phrases.append(who(display))
    phrases += news
    if Notice.HANDED_OVER.name in names:
        phrases.append(f"{output.controls.split(' ')[0].capitalize()} has control")
    phrases += [phrase for reason, phrase in _SPOKEN_REASONS.items() if reason == _told_reason(display)]
    if output.phase is Phase.FLYING:
        phrases.append("Your control")
    return [_for_the_controls(phrase, output) for phrase in phrases]
