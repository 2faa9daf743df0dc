"""The rooms, and a moment of each phase in each, which is flown once and then copied."""

from functools import cache

import numpy as np

from alight_tools.sim.arena import furnish, paper_arena
from alight_tools.sim.solids import solid
from basestation.messages import Phase
from basestation.supervisor.fence_config import FenceConfig
from sequences.flight import Flight

_HOME, _PLATFORM = solid(0, 0, (0.5, 0.5, 0.12)), solid(0, 1.4, (0.5, 0.5, 0.12))
_CLUTTER = [solid(1.15, 0, (0.15, 0.15, 0.4)), solid(0.9, -0.8, (1.0, 0.12, 0.3)), solid(-0.8, 0.3, (0.3, 0.3, 0.25))]
_FURNITURE = [solid(1.5, 0, (0.7, 1.0, 0.7)), solid(-0.3, -1.1, (0.4, 0.4, 1.0), rounded=True)]
# In each, something that cannot be stood on lies under _HAZARD.
ROOMS = {
    "paper": (paper_arena, 6.0),
    "clutter": (lambda rng: furnish(rng, [_HOME, _PLATFORM], _CLUTTER), 5.0),
    "furniture": (lambda rng: furnish(rng, [_HOME, _PLATFORM], _FURNITURE), 4.6),
}
_HAZARD = 1.15, 0


def _until(flight, phase, **controls):
    flight.until(lambda: flight.output.phase is phase, **controls)


def _countdown(flight):
    _until(flight, Phase.COUNTDOWN, take_off=True)
    flight.run(1.5)


def _spool_up(flight):
    flight.until(lambda: flight.controller.armed)
    flight.run(1.8)


def _hover(flight):
    _until(flight, Phase.FLYING)
    flight.run(0.5)


def _over_an_edge(flight):
    flight.until(lambda: flight.position[2] < 0.6, stick=(0, 0, -0.4))
    flight.fly_to((0.25, 0))


def _skimming(flight):
    """As fast as the stick goes, and too low for that with optical flow."""
    flight.until(lambda: flight.position[2] < 0.75, stick=(0, 0, -0.6))
    flight.run(1, stick=(0, 1.2, 0))


def _return(flight):
    beyond_m = 0.3 if flight.config.own_estimate else -0.1  # so that a drifted estimate is outside too
    flight.carry_by_radio((0, flight.config.fence.diameter_m / 2 + beyond_m, 1.4))
    flight.hand_back()
    flight.run(0.3)
    flight.press("hold")
    assert flight.output.phase is Phase.RETURN


def _empty_battery(flight):
    flight.autopilot.battery = 0.1
    _until(flight, Phase.LAND)


def _late(flight):
    """The pilot has put off the landing for half of its time."""
    flight.press("hold")
    flight.run(7)


def _wrong_heading(flight):
    flight.turn_heading(180)
    _until(flight, Phase.COUNTDOWN, take_off=True)
    flight.until(lambda: flight.position[2] > 0.15)


# Each start is flown from the one named with it.
STARTS = {
    "ground": (None, lambda flight: flight.until(lambda: flight.output.ready)),
    "countdown": ("ground", _countdown),
    "spool_up": ("countdown", _spool_up),
    "climb": ("spool_up", lambda flight: flight.until(lambda: flight.position[2] > 0.25)),
    "hover": ("climb", _hover),
    "cruise": ("hover", lambda flight: flight.run(1.2, stick=(0, 0.8, 0))),
    "crossing": ("hover", lambda flight: flight.until(lambda: flight.position[0] > 0.8, stick=(0.6, 0, 0))),
    "skimming": ("hover", _skimming),
    "hazard": ("hover", lambda flight: flight.fly_to(_HAZARD)),
    "edge": ("hover", _over_an_edge),
    "descent": ("hover", lambda flight: flight.until(lambda: flight.position[2] < 0.45, stick=(0, 0, -0.6))),
    "contact": ("descent", lambda flight: flight.until(lambda: flight.position[2] < 0.15, stick=(0, 0, -0.6))),
    "hold": ("hazard", lambda flight: flight.press("hold")),
    "return": ("hover", _return),
    "landing": ("hazard", lambda flight: flight.press("land")),
    "forced": ("hazard", _empty_battery),
    "late": ("forced", _late),
    "wrong_heading": ("ground", _wrong_heading),
}
GROUNDED = "ground", "countdown", "spool_up", "contact"


def starts_for(source, starts=STARTS):
    """A wrong compass does optical flow no harm."""
    return [start for start in starts if (source, start) != ("flow", "wrong_heading")]


@cache
def prepared(room, start, source):
    """Fly only copies of it."""
    earlier, fly = STARTS[start]
    build, diameter_m = ROOMS[room]
    if earlier:
        flight = prepared(room, earlier, source).copy()
    else:
        flight = Flight(build(np.random.default_rng(0)), FenceConfig(diameter_m=diameter_m), source)
    fly(flight)
    return flight
