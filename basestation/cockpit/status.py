"""The cockpit's words and gauges: who is in control, the systems' health, alerts, and how much the pilot was helped."""

import numpy as np

from basestation.assistant.decision import Mode
from basestation.cockpit import canvas as c
from basestation.cockpit import words
from basestation.cockpit.canvas import Canvas
from basestation.course.instructor import HISTORY
from basestation.course.messages import Briefing, Entry
from basestation.display import Display
from basestation.messages import Vitals
from basestation.supervisor.faults import Fault, faults_in

_GAUGE_WIDTH = 140
_OWN_SOURCES = {"flow": "by flow", "gps": "by GPS"}
_POSITION_FAULTS = {Fault.POSE_LOST, Fault.POSE_SPARSE, Fault.ESTIMATOR}
_TREND_LANDINGS, _LEANING_M = 3, 0.1


def draw_header(canvas: Canvas, display: Display, cameras: int) -> None:
    output, briefing = display.output, display.standing.briefing
    who = words.who(display)
    color = c.CAUTION if output.phase in words.TAKEOVERS else c.ASSISTANT if who.startswith("Assistant") else c.TEXT
    canvas.box((0, 4, 7, 80), color, radius=3)
    canvas.text(who.upper(), 40, color, bold=True, fit=640, midleft=(18, 26))
    canvas.text(words.why(display), 27, fit=770, midleft=(18, 68))
    for n, (name, value, well) in enumerate(_gauges(display, cameras)):
        left = canvas.width - (4 - n) * (_GAUGE_WIDTH + 6) + 6
        canvas.box((left, 2, _GAUGE_WIDTH, 50), c.PANEL if well else c.CAUTION, radius=8)
        canvas.text(name, 14, c.QUIET if well else c.BACKGROUND, bold=True, topleft=(left + 10, 5))
        mark, ink = ("✓", c.TEXT) if well else ("⚠", c.BACKGROUND)
        canvas.text(f"{mark} {value}", 22, ink, bold=True, fit=_GAUGE_WIDTH - 18, topleft=(left + 10, 22))
    mode = f"{output.mode.upper()} (locked)" if briefing.mode else output.mode.upper()
    ink = c.PILOT if output.mode is Mode.MANUAL else c.ASSISTANT
    if briefing.blind:
        mode, ink = "MODE HIDDEN", c.QUIET
    edge = canvas.text(mode, 20, ink, bold=True, midright=(canvas.width, 70)).left - 16
    if output.refused:
        canvas.box((800, 56, edge - 800, 30), c.CAUTION, radius=8)
        canvas.text("PLATFORMS REFUSED", 19, c.BACKGROUND, bold=True, fit=edge - 812, center=((800 + edge) / 2, 71))
    else:
        canvas.text(words.task(display.standing), 20, c.CAUTION, bold=True, fit=edge - 800, midright=(edge, 70))


def _gauges(display: Display, fitted: int) -> list[tuple[str, str, bool]]:
    output = display.output
    faults, vitals = set(faults_in(output)), output.vitals or Vitals()
    linked = not faults & {Fault.LINK_LOST, Fault.DRONE_OFF}
    battery = output.battery_percent if linked else None
    cameras = 0 if Fault.BLIND in faults or not linked else len(vitals.cameras)
    link = f"{1000 * vitals.round_trip_s:.0f} ms" if linked and vitals.round_trip_s is not None else "none"
    source, position = "TRACKING", f"{vitals.pose_rate_hz:.0f} Hz"
    if display.own_estimate:
        telemetry = display.tick.telemetry
        source, position = "POSITION", _OWN_SOURCES.get(telemetry.position_source if telemetry else "", "estimate")
    return [
        (
            "BATTERY",
            "unknown" if battery is None else f"{battery}%",
            bool(battery and not faults & {Fault.BATTERY_LOW, Fault.BATTERY_EMPTY}),
        ),
        ("LINK", link, linked and not faults & {Fault.LINK_SLOW, Fault.WATCHDOG}),
        (
            "CAMERAS" if fitted > 1 else "CAMERA",
            f"{cameras} of {fitted}",
            cameras == fitted and not faults & {Fault.CAMERA, Fault.FRAMES_SPARSE},
        ),
        (source, position if output.pose else "lost", bool(output.pose) and not faults & _POSITION_FAULTS),
    ]


def draw_messages(canvas: Canvas, display: Display, notes: list[str]) -> None:
    """Alerts, the gravest first. With room to spare, the last landing and this window's own notes."""
    output, history = display.output, display.standing.history
    alerts = [("‼", a.text, c.DANGER, 22) if a.urgent else ("⚠", a.text, c.CAUTION, 19) for a in output.alerts]
    # What only explains the last flight comes after its verdict.
    present = len(faults_in(output)) if not output.armed else len(alerts)
    lines = alerts[:present]
    if not output.armed:
        lines += _verdict(history[-1]) if history else []
        lines += [("⚠", note, c.CAUTION, 19) for note in display.standing.notes]
    lines += alerts[present:] + [("•", note, c.QUIET, 18) for note in notes if note]
    top = 4.0
    if not lines:
        canvas.text("No alerts", 19, c.QUIET, center=canvas.centre)
    for n, (mark, text, color, size) in enumerate(lines):
        if top > canvas.height - 24:
            canvas.label(f"+{len(lines) - n} more", 16, c.TEXT, bottomright=(canvas.width - 8, canvas.height - 2))
            break
        canvas.text(mark, size, color, bold=True, midtop=(18, top))
        top = canvas.text(text, size, color, bold=n == 0, wrap=canvas.width - 44, topleft=(36, top)).bottom + 2


def _verdict(entry: Entry) -> list[tuple[str, str, c.Color, int]]:
    if entry.blind:
        return [("•", words.verdict(entry), c.TEXT, 22)]
    mark = {"safe": "✓", None: "•"}.get(entry.score.result, "✗")
    return [(mark, words.verdict(entry), c.TEXT, 22), ("", words.assistance(entry), c.ASSISTANT, 20)]


def draw_progress(canvas: Canvas, briefing: Briefing) -> None:
    canvas.text(f"{briefing.done} of {briefing.total} landings flown", 24, fit=canvas.width, center=canvas.centre)


def draw_trend(canvas: Canvas, history: list[Entry]) -> None:
    """A bar for each landing, so that a pilot sees when they begin to lean on the assistant."""
    kept = [entry.score for entry in history if not entry.voided]
    if not kept:
        canvas.text("Shown after your first landing", 18, c.QUIET, center=canvas.centre)
        return
    step, base = (canvas.width - 130) / HISTORY, canvas.height - 16
    most = max(0.5, *(score.assistance_m for score in kept))
    for n, score in enumerate(kept):
        height = max(2, base * score.assistance_m / most)
        canvas.box((n * step + 2, base - height, step - 4, height), c.PILOT if score.mode == "manual" else c.ASSISTANT)
        mark, ink = ("✓", c.TEXT) if score.result == "safe" else ("✗", c.DANGER) if score.result else ("", c.TEXT)
        canvas.text(mark, min(15, round(step) + 2), ink, bold=True, midtop=((n + 0.5) * step, base))
    canvas.text(f"{100 * kept[-1].assistance_m:.0f} cm", 26, bold=True, topright=(canvas.width, 0))
    helped = [score.assistance_m for score in kept if score.mode in (Mode.ASSIST, Mode.HORIZONTAL)]
    if len(helped) >= 2 * _TREND_LANDINGS:
        change = np.mean(helped[-_TREND_LANDINGS:]) - np.mean(helped[:-_TREND_LANDINGS])
        trend = "▲ leaning more" if change > _LEANING_M else "▼ leaning less" if change < -_LEANING_M else "steady"
        canvas.text(trend, 16, c.CAUTION if change > _LEANING_M else c.TEXT, topright=(canvas.width, 36))
