"""Flight by optical flow and by GPS. Every flight here is also held to the rules in sequences/rules.py."""

import math
from collections import deque

import numpy as np
import pytest

from alight.geometry import euler_from_quaternion, planar_norm, turned
from alight.refuge import HOLD_ALONE_S
from alight_tools.debrief.replay import replay
from alight_tools.live.flight_controller import GUIDED, LAND
from basestation.messages import Phase
from basestation.recording.format import VERSION, Header, Traffic
from basestation.recording.writer import FlightWriter
from bench import PLACE, Bench
from sequences.events import Sequence
from sequences.search import fly, launch
from sequences.starts import prepared

long = pytest.mark.long
BOTH = pytest.mark.parametrize("source", ["flow", pytest.param("gps", marks=long)])


class Flown:
    """A written sequence, flown for so many seconds or to its end."""

    def __init__(self, text, seconds=None):
        sequence = Sequence.parse(text)
        self.flight = flight = launch(sequence)
        self.start, self.error_at_start = flight.position.copy(), self.error
        self.first_shown, self.furthest_m = {}, 0.0
        assert not (failure := fly(flight, sequence, seconds, self._watch)), str(failure)

    def _watch(self, flight):
        self.first_shown = dict.fromkeys(flight.alerts, flight.elapsed_s) | self.first_shown
        self.furthest_m = max(self.furthest_m, planar_norm(flight.position - self.start))

    @property
    def error(self):
        """Of the base station's pose. These flights take off with the nose along x."""
        return self.flight.output.pose.position - self.flight.position

    @property
    def drifted_m(self):
        return math.dist(self.error, self.error_at_start)

    @property
    def stands_on_four_feet(self):
        return not self.flight.controller.armed and self.flight.contact.feet == 4 and self.flight.contact.down_mps < 0.5


@pytest.mark.parametrize("source", [pytest.param("flow", marks=long), "gps"])
def test_away_is_where_the_nose_pointed_at_take_off(stack, source):
    """Through real MAVLink, with an autopilot whose frame is turned and shifted from both the room and the arena."""
    bench = Bench(stack, source=source, policy="classical", yaw=1.0)
    bench.until(lambda: bench.output.ready)
    assert bench.output.pose.position == pytest.approx((0, 0, 0), abs=0.01)
    start = bench.take_off().position.copy()
    assert start[2] - 0.12 == pytest.approx(1.4, abs=0.12)
    bench.vehicles.angles[0, 2] += 0.015
    bench.run(2, stick=(0.6, 0, 0))
    ahead, aside, _ = turned(bench.position - start, -1.0)
    assert ahead > 0.7 and abs(aside) < 0.25
    bench.controller.radio.yaw = 0.3
    bench.run(0.3)
    bench.controller.radio.yaw = 0
    bench.run(2.5, stick=(-0.3, 0, 0))
    assert bench.vehicles.angles[0, 2] == pytest.approx(1.0, abs=0.07)
    assert not bench.heard("VISION_POSITION_ESTIMATE") and bench.output.command.pose is None


@pytest.mark.parametrize("source", ["flow", "gps"])
def test_flow_gets_an_origin_at_the_true_place_and_gps_gets_none(stack, source):
    bench = Bench(stack, source=source, policy="classical")
    bench.until(lambda: bench.output.ready)
    sent = {(m.latitude, m.longitude, m.altitude) for _, m in bench.heard("SET_GPS_GLOBAL_ORIGIN")}
    place = round(PLACE.latitude_deg * 1e7), round(PLACE.longitude_deg * 1e7), 90_000
    assert sent == ({place} if source == "flow" else set())


@pytest.mark.parametrize("ground, drone, remedy", [("mocap", "gps", 'must be "none"'), ("gps", "mocap", "cannot be")])
def test_machines_that_disagree_on_the_source_do_not_take_off(stack, ground, drone, remedy):
    bench = Bench(stack, source=ground, policy="classical")
    bench.source = drone
    bench.restart_companion()
    bench.run(1)
    assert f'"{drone}"' in bench.alerts["SOURCES_DIFFER"] and remedy in bench.alerts["SOURCES_DIFFER"]
    assert not bench.output.ready and bench.output.command.request == "listen"


@BOTH
def test_resets_are_taken_out_of_the_pose(source):
    flown = Flown(f"clutter/hover/{source} 0.1+inf:estimate-jump 0.5+inf:estimate-turn", 1.5)
    assert flown.drifted_m < 0.15 and abs(euler_from_quaternion(flown.flight.output.pose.attitude)[2]) < 0.01
    assert flown.flight.output.phase is Phase.FLYING and flown.first_shown["ESTIMATE_RESET"] < 0.2


@BOTH
@pytest.mark.parametrize("service", ["companion", "basestation"])
def test_the_arena_survives_a_restart(source, service):
    flown = Flown(f"clutter/cruise/{source} 0+inf:estimate-jump 0.2+0.8:{service}", 2)
    assert flown.drifted_m < 0.2 and flown.flight.output.pose.position[1] > 0.5
    assert flown.flight.output.phase is Phase.HOLD and "ARENA_LOST" not in flown.first_shown


@pytest.mark.parametrize(
    "events", ["0+0.8:companion 0.4+inf:estimate-jump", pytest.param("0+0.8:companion 0+0.8:basestation", marks=long)]
)
def test_a_drone_that_has_lost_its_take_off_point_lands(events):
    flown = Flown(f"clutter/hover/flow {events}")
    assert "ARENA_LOST" in flown.first_shown and flown.stands_on_four_feet and flown.furthest_m < 0.6


@BOTH
def test_without_the_link_it_holds_and_then_lands_on_firm_ground(source):
    waiting = Flown(f"clutter/hazard/{source} 0+inf:link", HOLD_ALONE_S - 0.2)
    assert abs(waiting.flight.position[2] - waiting.start[2]) < 0.1 and waiting.furthest_m < 0.5
    flight, told = waiting.flight, set()
    while flight.controller.armed and flight.elapsed_s < 20:
        flight.step()
        told |= {message.get_type() for message in flight.told if not flight.vehicles.resting[0]}
    assert waiting.stands_on_four_feet and "SET_ATTITUDE_TARGET" not in told  # the wind would carry a level drone off


def test_a_companion_that_restarts_with_no_link_lands_holding_its_position():
    flown = Flown("clutter/hover/flow 0+inf:link 0+0.3:companion", 7)
    assert flown.flight.position[2] < flown.start[2] - 0.2 and flown.flight.controller._coasting is None


def test_setpoints_keep_their_distance_on_a_slow_line():
    flight, sent = prepared("clutter", "hover", "flow").copy(), []
    watchdog, now = flight.watchdog, flight.controller.now
    state = flight.adapter.update(now)
    flight.adapter.min_setpoint_gap_s, flight.adapter.fly = 0.018, lambda *_, **__: sent.append(now)
    for _ in range(40):
        now += 0.005
        watchdog.accept(flight.output.command, now, now)
        watchdog.step(state, now)
    assert np.diff(sent) == pytest.approx(0.02) and len(sent) > 8


def test_lost_flow_stops_it_and_calls_the_safety_pilot_before_the_failsafe():
    flown = Flown("clutter/cruise/flow 0+inf:flow-lost", 1.9)
    assert flown.first_shown["FLOW_LOST"] < 1.4 and flown.flight.controller.mode == GUIDED
    assert not flown.flight.controller._target.any()
    flown.flight.run(0.3)
    assert flown.flight.controller.mode == LAND


@long
def test_without_a_gps_fix_it_is_down_before_the_autopilot_gives_up():
    flown = Flown("clutter/hover/gps 0+inf:gps-lost", 7)
    assert flown.first_shown["GPS_LOST"] < 1.2 and "LEFT_GUIDED" not in flown.first_shown
    assert not flown.flight.controller.armed and flown.flight.contact.down_mps < 0.5


@long
def test_a_small_gps_jump_stops_a_descent_and_the_pose_follows_the_true_drone():
    flown = Flown("paper/hover/gps 0+inf:stick:a:0,0,-0.4 0.5+inf:gps-jump", 5)
    assert flown.first_shown["GPS_JUMP"] < 0.8 and flown.flight.position[2] > 1
    assert flown.furthest_m > 1.5 and flown.drifted_m < 0.6


@long
@pytest.mark.parametrize("cause", ["0.5+inf:battery", "0.5+0.1:land:a"])
def test_a_gps_that_keeps_jumping_cannot_keep_the_drone_up(cause):
    assert Flown(f"paper/hover/gps 0+inf:gps-jumping {cause}", 21).flight.vehicles.resting[0]


@long
def test_a_jump_does_not_delay_the_landing_when_the_fix_is_then_lost():
    assert Flown("paper/hover/gps 0+inf:gps-jump 0.3+inf:gps-lost", 2).first_shown["GPS_LOST"] < 1.5


@long
def test_a_large_gps_glitch_holds_it_and_the_pilot_then_flies_on():
    flown = Flown("paper/cruise/gps 0+inf:gps-glitch 14+0.1:hold:a", 14.5)
    assert flown.first_shown["GPS_GLITCH"] < 0.3 and 10 < flown.first_shown["ESTIMATE_RESET"] < 10.3
    assert (
        flown.drifted_m < 1 and flown.flight.output.phase is Phase.FLYING and "OUTSIDE_FENCE" not in flown.first_shown
    )


@long
def test_a_table_under_the_rangefinder_is_announced_and_widens_the_margin():
    flown = Flown("furniture/crossing/flow", 2)
    assert "GROUND_STEP" in flown.first_shown and flown.flight.output.command.estimate.arena.doubt_m > 0.1
    assert abs(flown.flight.position[2] - flown.start[2]) < 0.15


def dash_low(flight):
    """The greatest speed, the lowest height and the alerts, with the stick full over at about 0.4 m."""
    flight.until(lambda: flight.position[2] < 0.55, stick=(0, 0, -0.5))
    flight.run(1)
    fastest_mps, lowest_m, alerts = 0.0, flight.position[2], set()
    for _ in range(16):
        flight.run(0.1, stick=(0, -1.2, 0))
        fastest_mps, lowest_m = max(fastest_mps, flight.speed), min(lowest_m, flight.position[2])
        alerts |= flight.alerts.keys()
    return fastest_mps, lowest_m, alerts


def test_flow_limits_the_speed_when_low():
    flight = prepared("clutter", "hover", "flow").copy()
    fastest_mps, lowest_m, alerts = dash_low(flight)
    assert 0.25 < fastest_mps < 1.3 * lowest_m and "TOO_FAST_FOR_FLOW" in alerts


@long
def test_without_that_limit_the_simulated_estimate_diverges_as_sitls_did(monkeypatch):
    flight = prepared("clutter", "hover", "flow").copy()
    monkeypatch.setattr("alight.flow.limit_speed", lambda wanted, *_: wanted)
    flight.judge.watch = lambda flight: None
    fastest_mps, lowest_m, _ = dash_low(flight)
    assert fastest_mps > 1.2 and lowest_m < 0.1


@long
def test_a_cancelled_take_off_flies_back_against_the_wind():
    flight = prepared("paper", "climb", "gps").copy()
    flight.press("hold")
    for _ in range(25):
        flight.position[0] += 0.012
        flight.step()
    assert flight.output.phase is Phase.ABORT
    flight.until(lambda: not flight.controller.armed)
    assert flight.contact.feet == 4 and flight.contact.position[2] > 0.1


@long
def test_the_land_button_finds_other_ground_when_the_fence_bars_the_guards_spot():
    flight = prepared("paper", "hover", "flow").copy()
    flight.fly_to((1.25, 0.95))
    flight.adapter._own_estimate.frame.doubt_m = 1.5
    flight.run(0.5)
    flight.press("land")
    flight.until(lambda: not flight.controller.armed)
    assert flight.contact.feet == 4


@long
def test_it_notices_contact_although_a_standing_drones_estimate_sinks():
    flight = prepared("paper", "contact", "gps").copy()
    flight.until(lambda: flight.vehicles.resting[0], stick=(0, 0, -0.6))
    assert flight.until(lambda: flight.output.phase is Phase.SETTLE, stick=(0, 0, -0.6)) < 0.8


@BOTH
def test_a_second_flight_gets_a_new_arena_and_replays_exactly(tmp_path, source):
    flight, lead_in = prepared("clutter", "cruise", source).copy(), deque(maxlen=500)
    flight.fly_to((0, 1.4), within_m=0.2)
    flight.until(lambda: not flight.controller.armed, limit_s=30, stick=(0, 0, -0.8))
    flight.watchers.append(lambda *step: lead_in.append(step))
    flight.run(0.9)
    assert flight.output.pose.position[1] > 0.5  # the landing is scored in the arena of its flight
    flight.run(6)
    flight.until(lambda: flight.controller.armed, take_off=True)
    assert np.abs(flight.output.pose.position).max() < 0.01
    header = Header(format=VERSION, software="test", models=None, config=flight.config.model_dump(mode="json"))
    writer, steps = FlightWriter(tmp_path, header), list(lead_in)
    flight.watchers = [lambda *step: steps.append(step)]
    flight.until(lambda: flight.output.phase is Phase.FLYING)
    sequence = Sequence.parse(f"clutter/hover/{source} 0+2:stick:a:0.5,-0.5,0 0.5+inf:estimate-turn 1+0.5:companion")
    flight.begin(sequence.events)
    assert not fly(flight, sequence, 2)
    for step in steps:
        writer.write(*step, Traffic(packets=[]))
    writer.close()
    result = replay(writer.path)
    assert result["duration_s"] > 15 and result["differing_ticks"] == 0
