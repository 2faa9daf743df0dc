"""What can happen to a flight, how it is written down, and how it is drawn at random."""

import math
from typing import NamedTuple

from alight_tools.live import own_estimate

DEVICES = {"a": "gamepad 0", "b": "gamepad 1", "k": "keyboard"}  # the pilot takes off with the first
BAD_POSES = ("occluded", "zeros", "stuck", "jumped", "flipped", "flickering", "swapped")
LINKS = ("link", "uplink", "downlink")
CAMERAS = ("camera", "cameras", "depth")
# A service is dead for the event's length, and then starts again. A mute autopilot still hears; a cut one does not.
_SERVICES = {"link": 6, "uplink": 1, "downlink": 1, "basestation": 3, "companion": 3, "closing": 1}
_AIRCRAFT = {"battery": 4, "ekf": 1, "refusal": 1, "mute": 1, "cut": 1}
_ANY_SOURCE = _SERVICES | dict.fromkeys(CAMERAS, 1) | _AIRCRAFT
FAULTS_OF = {
    "mocap": _ANY_SOURCE | dict.fromkeys(BAD_POSES, 1) | {"occluded": 2, "heading": 1},
    "flow": _ANY_SOURCE | dict.fromkeys(own_estimate.FAULTS["flow"], 4),  # a wrong compass does flow no harm
    "gps": _ANY_SOURCE | dict.fromkeys(own_estimate.FAULTS["gps"], 3) | {"heading": 1, "gps-jumping": 2},
}
SOURCES = tuple(FAULTS_OF)
ESTIMATE_FAULTS = {name for names in own_estimate.FAULTS.values() for name in names} | {"gps-jumping"}
FAULTS = {name for names in FAULTS_OF.values() for name in names}
ACTS = {
    **{"stick": 10, "hold": 7, "land": 4, "take_off": 1, "mode": 1.5, "frozen": 1, "unplugged": 2},
    **{"takeover": 2, "radio_land": 0.4, "throttle": 0.7, "motor_stop": 0.5, "radio_off": 0.6, "carried": 0.3},
}
ON_THE_GROUND = {"take_off": 5, "carried": 4}
MAX_FAULTS = 3


class Event(NamedTuple):
    """Written as `0.5+2:stick:b:0,0,-1`: when, for how long, what, on which device, and how much."""

    at_s: float
    for_s: float
    name: str
    device: str = ""
    values: tuple[float, ...] = ()

    def __str__(self):
        values = ",".join(f"{value:g}" for value in self.values)
        return f"{self.at_s:g}+{self.for_s:g}:{self.name}:{self.device}:{values}".rstrip(":")

    @classmethod
    def parse(cls, text):
        times, name, device, values = [*text.split(":"), "", ""][:4]
        return cls(*map(float, times.split("+")), name, device, tuple(map(float, filter(None, values.split(",")))))


class Sequence(NamedTuple):
    """Written as `clutter/cruise`, or `clutter/cruise/flow` without motion capture, and then its events."""

    room: str
    start: str
    events: tuple[Event, ...]
    source: str = "mocap"

    def __str__(self):
        return " ".join([f"{self.room}/{self.start}/{self.source}".removesuffix("/mocap"), *map(str, self.events)])

    @classmethod
    def parse(cls, text):
        place, *events = text.split()
        room, start, *source = place.split("/")
        return cls(room, start, tuple(map(Event.parse, events)), *source)


def draw(rng, earlier, count, from_s, mean_gap_s, grounded, source):
    """The earlier events, and `count` more."""
    events, at_s = list(earlier), from_s
    for _ in range(count):
        may_fail = sum(event.name in FAULTS for event in events) < MAX_FAULTS
        weights = FAULTS_OF[source] if may_fail and rng.random() < 0.4 else ACTS | (ON_THE_GROUND if grounded else {})
        (name,) = rng.choices(list(weights), list(weights.values()))
        on_a_device = name in ("stick", "hold", "land", "take_off", "mode", "frozen", "unplugged")
        device = rng.choice("aaaabk") if on_a_device else ""
        if name == "unplugged" and rng.random() < 0.4:
            device = "abk"
        events.append(Event(round(at_s, 2), _length_s(rng, name), name, device, _values(rng, name)))
        at_s += rng.expovariate(1 / mean_gap_s) * rng.choice((0.1, 1, 1, 2))  # races need events close together
    return tuple(events)


def _length_s(rng, name):
    if name in ("hold", "land", "mode", "take_off") and rng.random() < (0.9 if name in ("hold", "land") else 0.4):
        return rng.choice((0.04, 0.1, 0.2))
    if name in ("heading", "closing") or rng.random() < (0.05 if name == "stick" else 0.2):
        return math.inf
    min_s, max_s = {"stick": (0.2, 4), "take_off": (0.8, 2), "mode": (0.5, 2)}.get(name, (0.06, 8))
    if name.startswith("gps-"):  # the autopilot's answers to these take up to 10 s
        min_s, max_s = 0.3, 15
    return round(min_s * (max_s / min_s) ** rng.random(), 2)


def _values(rng, name):
    match name:
        case "stick":
            x, y = (rng.choice((0, 0, 0, 0.3, -0.3, 0.7, -0.7, 1.2, -1.2)) for _ in "xy")
            return x, y, rng.choice((0, 0, 0.5, 1.2, -0.4, -0.8, -1.2))
        case "takeover":  # the radio's pitch and roll
            return tuple(rng.choice((0, 0, 0.3, -0.3)) for _ in "xy")
        case "throttle":
            return (rng.choice((0, 0.2, 0.8)),)
        case "carried":  # how high, and how many degrees from level
            return rng.choice((0.03, 0.3, 1)), rng.choice((0, 0, 20))
        case "heading":
            return (rng.choice((90, 180, -90)),)
        case "jumped":
            return (rng.choice((0.5, -1, 2)),)
    return ()
