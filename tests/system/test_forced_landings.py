"""A fault that passes is ridden through. One that stays ends, by a deadline, on the best ground known."""

import math

import numpy as np
import pytest

from alight.link.messages import Pose
from alight_tools.live.flight_controller import ALT_HOLD, GUIDED
from alight_tools.sim.arena import furnish
from alight_tools.sim.solids import solid
from basestation.cues import Cue
from basestation.messages import Phase
from basestation.supervisor.faults import Reaction
from basestation.supervisor.forced_landing import DEADLINES_S
from basestation.supervisor.touchdown import Touchdown
from bench import Bench
from turned_markers import turned

HOME, POST, BEAM = solid(0, 0, (0.5, 0.5, 0.12)), solid(1.2, 0, (0.15, 0.15, 0.4)), solid(1.2, 0, (1.0, 0.12, 0.3))


@pytest.fixture
def flying(stack):
    return Bench(stack, policy="classical").take_off()


def hovering_over(stack, *things):
    bench = Bench(stack, policy="classical", arena=furnish(np.random.default_rng(0), [HOME], list(things))).take_off()
    bench.fly_to((1.2, 0))
    return bench


def stands_firm(bench):
    bench.until(lambda: not bench.controller.armed, limit_s=25)
    return bench.contact.feet == 4 and bench.contact.down_mps < 0.6 and bench.contact.sideways_mps < 0.25


@pytest.mark.parametrize("part", ["link", "pose"])
def test_a_short_outage_is_ridden_through(flying, part):
    flying.run(0.8, stick=(0.6, 0, 0))
    flying.lost, began = {part}, flying.controller.now
    flying.run(1.3, stick=(0.6, 0, 0))
    assert [when for when, m in flying.heard("SET_POSITION_TARGET_LOCAL_NED") if m.vx or m.vz][-1] - began < 0.3
    flying.lost = set()
    flying.run(0.5)
    flying.press("hold")
    assert flying.output.phase is Phase.FLYING and flying.position[2] > 1.3


@pytest.mark.parametrize("part, height_m", [("link", 1.4), ("pose", 0.5)])
def test_left_alone_over_an_edge_the_companion_lands_on_firm_ground_and_changes_no_mode(flying, part, height_m):
    flying.until(lambda: flying.position[2] < height_m + 0.1, stick=(0, 0, -0.4))
    flying.fly_to((0.25, 0))
    flying.lost = {part}
    assert flying.until(lambda: flying.contact) < 7 and stands_firm(flying)
    assert not any(m.command == 176 for _, m in flying.heard("COMMAND_LONG"))


def test_a_link_that_only_flickers_ends_in_a_landing(flying):
    for _ in range(9):
        flying.lost = {"link"}
        flying.run(1.2)
        flying.lost = set()
        flying.run(0.1)
    assert flying.contact and flying.contact.feet == 4


def test_true_poses_are_used_again_after_long_flipped_ones(flying):
    flying.controller.radio.switch, flying.distort = ALT_HOLD, lambda sample: turned(sample, 180)
    flying.run(6)
    assert not flying.controller.sensor_healthy
    flying.distort = lambda sample: sample
    flying.until(lambda: flying.controller.sensor_healthy, limit_s=0.3)


@pytest.mark.parametrize("thing, how", [(POST, "battery"), (BEAM, "button"), (POST, "blind"), (BEAM, "closing")])
def test_over_clutter_it_lands_on_firm_ground_beside(stack, thing, how):
    bench = hovering_over(stack, thing)
    if how == "button":
        bench.press("land")
    if how == "battery":
        bench.autopilot.battery = 0.1
    if how == "blind":
        bench.lost, bench.pad = {"front", "back"}, None
    bench.closing = how == "closing"
    assert stands_firm(bench) and bench.position[2] < 0.13


def test_nothing_resets_the_deadline_of_an_empty_battery(stack):
    posts = [solid(1.2 + x, y, (0.1, 0.1, 0.3)) for x in np.arange(-0.6, 1.9, 0.3) for y in np.arange(-1.8, 1.9, 0.3)]
    bench = hovering_over(stack, *posts)
    bench.autopilot.battery, began = 0.12, bench.controller.now
    bench.run(0.5)
    bench.autopilot.battery = 0.2  # as a voltage recovers
    while not bench.contact:
        bench.press("hold")
        bench.run(2.5, stick=(0, 0, 1.2))
        bench.lost = {"link"}
        bench.run(0.3)
        bench.lost = set()
        assert bench.controller.now - began < DEADLINES_S[Reaction.LAND_NOW] + 3
    assert bench.contact.down_mps < 0.6


@pytest.mark.parametrize("fault", ["BATTERY_EMPTY", "CONTROLS_GONE"])
def test_a_base_station_that_restarts_keeps_the_deadline_and_its_cause(flying, fault):
    if fault == "BATTERY_EMPTY":
        flying.autopilot.battery = 0.1
    else:
        flying.pad = None
    flying.until(lambda: flying.output.phase is Phase.LAND)
    flying.run(0.5)
    deadline = flying.controller.now + flying.output.command.emergency.left_s
    flying.restart_base_station()
    flying.lost = {"link"}
    flying.run(0.5)
    flying.lost = set()
    flying.run(0.3)
    assert flying.output.phase is Phase.LAND and fault in flying.alerts
    assert flying.controller.now + flying.output.command.emergency.left_s == pytest.approx(deadline, abs=0.05)


def test_in_an_emergency_the_pilot_can_pause_and_steer(flying):
    flying.autopilot.battery = 0.1
    flying.until(lambda: flying.output.phase is Phase.LAND)
    flying.press("hold")
    flying.run(1)
    assert flying.output.phase is Phase.HOLD and "Down within" in flying.output.prompt
    flying.press("land")
    flying.until(lambda: flying.position[1] > 1.0, limit_s=3, stick=(0, 0.9, 0))
    assert stands_firm(flying) and flying.position[1] > 1.0


def test_a_drone_that_stays_armed_on_the_ground_sounds_the_alarm(flying):
    flying.until(lambda: flying.output.phase is Phase.SETTLE, stick=(0, 0, -0.8))
    flying.autopilot._faults = {"refusal"}
    flying.until(lambda: "STILL_ARMED" in flying.alerts, limit_s=7)
    assert Cue.ALARM in flying.cues and flying.controller.mode == GUIDED


def test_a_touchdown_is_noticed_when_the_pilot_has_let_go(flying):
    flying.until(lambda: flying.contact, stick=(0, 0, -0.8))
    flying.run(0.6)
    flying.autopilot.heard.clear()
    flying.until(lambda: not flying.controller.armed, limit_s=3, stick=(1.2, 0, 0))
    assert not any(math.hypot(m.vx, m.vy) for _, m in flying.heard("SET_POSITION_TARGET_LOCAL_NED"))


def test_a_drone_that_hears_but_is_not_heard_lands(flying):
    flying.fly_to((0.25, 0))
    step = flying.core.step
    flying.core.step = lambda tick: step(tick.model_copy(update={"telemetry": None, "frames": {}}))
    assert stands_firm(flying)


def test_a_base_station_that_starts_in_flight_forwards_no_false_pose(flying):
    flying.distort, flying.lost = lambda sample: turned(sample, 180), {"link"}
    flying.restart_base_station()
    flying.run(0.3)
    flying.lost = set()
    flying.run(1)
    assert not flying.output.pose and abs(flying.controller.angles[2]) < 0.1


def test_an_autopilot_that_gets_no_poses_is_landed_before_it_drifts_far(flying):
    flying.controller.take_pose = lambda *_: None
    assert flying.until(lambda: "POSES_IGNORED" in flying.alerts, stick=(0.3, 0, 0)) < 1.3
    assert stands_firm(flying) and flying.controller.mode == GUIDED


def test_a_drone_that_hovers_just_over_an_edge_is_not_taken_to_stand():
    hovering = Pose(position=(0, 0, 0.14), velocity=(0, 0, 0), attitude=(0, 0, 0, 1))
    for firm in (False, True):
        touchdown = Touchdown(own_estimate=False)
        assert [touchdown.update(now, hovering, 0.0, 0.12, firm) for now in (0, 1)] == [False, firm]
