"""Checks the base station's machine, and then shows the running service's own preflight, part by part."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from alight import __version__
from alight.errors import AlightError
from alight.link.datagrams import Dialler
from alight.link.endpoint import BULK
from alight.link.messages import Telemetry
from alight.link.sockets import Node, Receiver
from alight.link.telemetry import Bulk
from alight.parameter_sources import SOURCE_NAMES
from alight_tools.setup.checks import Check, attempt, key_files, running
from basestation.assistant.models import Models
from basestation.config import BaseStationConfig
from basestation.display import CockpitClient, Display
from basestation.messages import Vitals
from basestation.recording.recorder import free_mb
from basestation.supervisor.faults import Fault
from basestation.supervisor.fence import Fence
from basestation.vitals import WINDOW_S

_WATCH_S, _ANSWER_S = WINDOW_S + 1, 3.0
_MAX_CLEARANCE_ERROR_M = 0.08
# Every fault has its part. What the crew sees to just before a flight fails no installation.
PARTS = {
    "link": "LINK_LOST LANDING_ALONE DRONE_OFF WATCHDOG LINK_SLOW COMPANION_CLOSING",
    "versions": "VERSIONS SOURCES_DIFFER",
    "rig": "RIG",
    "cameras": "BLIND CAMERA CAMERA_NAMES FRAMES_SPARSE DEPTH_FILL",
    "autopilot": "AUTOPILOT_SILENT AUTOPILOT_OFF FIRMWARE STREAMS ESTIMATOR AUTOPILOT_NOT_READY AUTOPILOT_SAYS",
    "parameters": "UNSAFE_SETTING BATTERY_UNKNOWN",
    "tracking": (
        "POSE_LOST TRACKING_SYSTEM POSE_SPARSE POSES_JUMP POSES_IGNORED POSITIONS_DIFFER NO_ESTIMATE FLOW_LOST "
        "GPS_LOST GPS_JUMP GPS_GLITCH ESTIMATE_RESET GROUND_STEP TOO_FAST_FOR_FLOW ARENA_LOST DRIFT_AT_FENCE"
    ),
    "heading": "HEADING_UNPROVEN AGAINST_COMMAND",
    "fence": "FENCE_UNCONFIRMED",
    "floor and markers": "FLOOR_HEIGHT OUTSIDE_FENCE NO_WAY_BACK NO_HEADROOM NO_REFUGE",
    "speed": "MACHINE_SLOW MODEL",
    "recording": "RECORDING DISK_LOW",
    "controls": "CONTROLS_LOST CONTROLS_GONE UNMAPPED UNFOCUSED STICKS COCKPIT AT_FENCE STILL_ARMED COURSE",
    "before flight": "NOT_GUIDED RADIO_OFF THROTTLE BATTERY_LOW BATTERY_EMPTY MOTORS_STOPPED TILTED MOVING HANDLED",
}
_MOTION_CAPTURE_ONLY = ("heading", "floor and markers")
_THE_CREWS = ("controls", "before flight")
_FAILING_ANYWAY = (Fault.CAMERA, Fault.DEPTH_FILL, Fault.RECORDING)  # a pilot may fly on, but a technician must mend it


def check(path: Path) -> Iterator[Check]:
    config = BaseStationConfig.load(path)
    yield (keys := attempt("keys", partial(key_files, config.keys, "basestation")))
    yield attempt(
        "models",
        lambda: f"{Models(config.models).version} load and run" if config.policy == "learned" else "none needed",
    )
    yield attempt("fence", partial(_fence, config))
    yield attempt("disk", lambda: f"{free_mb(config.recordings) // 1000} GB free for {config.recordings}")
    if keys.status == "ok":
        yield attempt("link keys", partial(_handshake, config))
    yield (service := attempt("service", partial(running, "basestation", config.cockpit)))
    if service.status != "ok" or keys.status != "ok":
        yield Check(
            "the rest", "note", "Cameras, autopilot, tracking, link and gamepad are checked through the service."
        )
        return
    if not (display := _watch(config)):
        yield Check(
            "service", "fail", "It runs but does not answer, so it has other keys or another version. Restart it."
        )
    elif display.config_digest != config.digest:
        yield Check("service", "fail", f"It runs another configuration than {path}. Restart it.")
    elif display.output.armed:
        yield Check("the rest", "fail", "The drone is armed, and preflight is checked only on the ground. Disarm it.")
    else:
        yield from preflight(display, config.own_estimate)


def _fence(config: BaseStationConfig) -> str:
    fence = Fence(config.fence, config.rig, about_take_off=config.own_estimate)
    about = "the take-off spot" if config.own_estimate else "the room's origin"
    return f"it is about {about}, and the drone may climb to {fence.highest_m:.1f} m"


def _handshake(config: BaseStationConfig) -> str:
    running("companion", config.link)
    with Node(config.keys, "basestation", trusted=["companion"]) as node:
        stream = Receiver(node, Bulk, config.link.address(BULK), "companion")
        datagrams = Dialler(node, "companion", Telemetry, config.link)
        stream.socket.poll(int(1000 * _ANSWER_S))
        if stream.receive():
            if datagrams.probe(_ANSWER_S):
                return "the drone accepts ours, and we accept its"
            raise AlightError(f"The drone answers on TCP, but not on UDP {config.link.port}. Open it in the firewalls.")
    if stream.dropped:
        raise AlightError(f"The drone's messages are not those of Alight {__version__}. Install the same on both.")
    raise AlightError("The drone listens, but the keys do not match. Give both machines keys from one `alight init`.")


def _watch(config: BaseStationConfig) -> Display | None:
    with CockpitClient(config.keys, config.cockpit) as seat:
        began = time.monotonic()
        while time.monotonic() - began < _WATCH_S:
            seat.receive(wait_s=0.1)
        return seat.display


def preflight(display: Display, own_estimate: bool = False) -> Iterator[Check]:
    measured = _measurements(display, own_estimate)
    for part, names in PARTS.items():
        alerts = [alert for alert in display.output.alerts if alert.name in names.split() and not alert.past]
        for alert in alerts:
            grave = Fault[alert.name].refuses_take_off or Fault[alert.name] in _FAILING_ANYWAY
            yield Check(part, "fail" if grave and part not in _THE_CREWS else "note", alert.text)
        if not alerts and not (own_estimate and part in _MOTION_CAPTURE_ONLY):
            yield measured.get(part) or Check(part, "note", "Not checked, until the failures above are mended.")
    if "rangefinder" in measured:
        yield measured["rangefinder"]


def _measurements(display: Display, own_estimate: bool) -> dict[str, Check]:
    """Of each part that could be seen."""
    tick, pose, vitals = display.tick, display.output.pose, display.output.vitals or Vitals()
    found = {"speed": f"a tick takes {1000 * (vitals.step_s or 0):.1f} ms of its 20", "recording": "can be written"}
    found["rig"] = "the policy suits it"
    found |= {"heading": "proven with these settings", "fence": "confirmed for these settings"}
    if tick.pad:
        found["controls"] = tick.pad.source
    if vitals.pose_gap_s is not None:
        gap = f"longest gap {1000 * vitals.pose_gap_s:.0f} ms"
        seen = _own_source(tick.telemetry) if own_estimate else f"objects: {', '.join(vitals.objects)}"
        found["tracking"] = f"{vitals.pose_rate_hz:.0f} Hz, {gap}; {seen}"
    if tick.telemetry and vitals.round_trip_s is not None:
        found["link"] = (
            f"round trip {1000 * vitals.round_trip_s:.0f} ms, clocks {vitals.clock_offset_s or 0:+.3f} s apart"
        )
        found["versions"] = f"Alight {tick.telemetry.software} on both"
        found["cameras"] = "; ".join(
            f"{name} {camera.rate_hz:.0f} Hz, {1000 * camera.age_s:.0f} ms old, {camera.fill:.0%} ranged"
            for name, camera in vitals.cameras.items()
        )
        if state := tick.telemetry.autopilot:
            found["autopilot"] = f"Copter {state.firmware or 'of unknown version'}, sending every stream"
            found["parameters"] = f"{len(state.parameters)} read, all safe"
            found["before flight"] = f"{state.mode}, radio heard, battery {state.battery_percent or 'unknown'}%"
    checks = {part: Check(part, "ok", detail) for part, detail in found.items()}
    if tick.telemetry and (estimate := tick.telemetry.estimate) and estimate.clearance_m is not None:
        checks["rangefinder"] = _rangefinder(estimate.clearance_m)
    if pose:
        checks["floor and markers"] = _floor(pose.position[2], [c.ground_m for c in vitals.cameras.values()])
    return checks


def _own_source(telemetry: Telemetry | None) -> str:
    return f"the autopilot's own estimate, by {SOURCE_NAMES[telemetry.position_source]}" if telemetry else "no estimate"


def _rangefinder(clearance_m: float) -> Check:
    found = f"puts the feet {clearance_m:+.2f} m over the ground"
    if abs(clearance_m) < _MAX_CLEARANCE_ERROR_M:
        return Check("rangefinder", "ok", f"it {found}")
    remedy = "If the drone stands, see that nothing blocks the rangefinder, and correct autopilot.height_m."
    return Check("rangefinder", "note", f"The rangefinder {found}. {remedy}")


def _floor(feet_m: float, grounds_m: list[float | None]) -> Check:
    if abs(feet_m) < 0.03:
        return Check("floor and markers", "ok", f"the feet are on the floor, at {feet_m:+.3f} m")
    if feet_m > 0.5 and (seen := [ground for ground in grounds_m if ground is not None and abs(ground) < 0.05]):
        return Check(
            "floor and markers", "ok", f"from {feet_m:.2f} m up, the cameras see the floor at {seen[0]:+.3f} m"
        )
    remedy = "Unless it stands on something that high, run `alight calibrate axes`."
    return Check("floor and markers", "note", f"The feet are at {feet_m:+.2f} m. {remedy}")
