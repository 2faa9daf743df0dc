"""Motors start only on a drone that stands still and level in a confirmed room, and anything can abort it."""

import itertools
import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from alight.link.messages import Pose, Request
from alight_tools.sim.vehicle import DEFAULT_RESPONSE
from basestation.confirmations import Confirmed
from basestation.cues import Cue
from basestation.messages import Pad, Phase
from basestation.mocap.config import MocapConfig
from basestation.supervisor.fence_config import FenceConfig
from basestation.supervisor.stillness import Stillness
from bench import Bench
from turned_markers import turned


@pytest.fixture
def ready(stack):
    bench = Bench(stack, policy="classical")
    bench.until(lambda: bench.output.ready)
    return bench


def test_a_drone_that_is_held_tilted_or_unconfirmed_is_not_ready(ready):
    def sway(tick, output):
        ready.vehicles.position[0, 0] = 0.006 * math.sin(3 * tick.time)

    ready.watchers = [sway]
    ready.run(1)
    for _ in range(100):
        ready.step()
        assert set(ready.alerts) == {"MOVING"} and not ready.output.ready
    ready.watchers, ready.vehicles.angles[0, 0] = [], math.radians(12)
    ready.run(2)
    assert set(ready.alerts) == {"TILTED"} and not ready.output.ready
    ready.vehicles.angles[0, 0], ready.unconfirmed = 0, ["heading", "fence"]
    ready.run(2)
    assert set(ready.alerts) == {"HEADING_UNPROVEN", "FENCE_UNCONFIRMED"} and not ready.output.ready
    ready.unconfirmed, ready.controller.radio.throttle, ready.safety_pilot = [], 0.0, None
    ready.run(0.5)
    assert "THROTTLE" in ready.alerts and not ready.output.ready


@pytest.mark.parametrize("rate_hz", [25, 50])
def test_noisy_tracking_of_a_standing_drone_is_still(rate_hz):
    stillness, rng = Stillness(), np.random.default_rng(0)
    for step in range(6 * rate_hz):
        attitude = Rotation.from_euler("xyz", rng.normal((0, 0, math.pi), 0.005)).as_quat()
        position = tuple(rng.normal(0, 0.001, 3))
        stillness.update(step / rate_hz, Pose(position=position, velocity=(0, 0, 0), attitude=tuple(attitude)))
        assert stillness.check() or step < 2 * rate_hz


@pytest.mark.parametrize("armed", [False, True])
def test_picking_it_up_cancels_the_take_off_and_says_so(ready, armed):
    ready.until(lambda: ready.controller.armed if armed else ready.output.phase is Phase.COUNTDOWN, take_off=True)
    ready.watchers.append(lambda *_: ready.vehicles.position[0].__iadd__((0.002, 0, 0.004)))
    ready.until(lambda: ready.output.phase is Phase.GROUND and not ready.controller.armed, limit_s=1.2)
    ready.watchers.clear()
    ready.run(4)
    assert ready.output.phase is Phase.GROUND and ("HANDLED" if armed else "MOVING") in ready.shown


def test_markers_that_flip_refuse_take_off(stack):
    bench, count = Bench(stack, policy="classical"), itertools.count(1)
    bench.distort = lambda sample: turned(sample, 180 * (next(count) % 2))
    bench.run(7)
    assert set(bench.alerts) == {"POSES_JUMP"} and not bench.output.ready


@pytest.mark.parametrize(
    "after_s, how", [(0.0, "stick"), (1.0, "other stick"), (2.6, "link"), (2.7, "hold"), (2.9, "land"), (3.0, "stick")]
)
def test_an_early_abort_leaves_it_disarmed_where_it_stood(ready, after_s, how):
    ready.other_pads = [Pad(source="gamepad 1", stick=(0, 0, -1.2))]  # a transmitter, whose throttle rests down
    ready.until(lambda: ready.controller.armed, take_off=True)
    ready.run(after_s)
    if how == "other stick":
        ready.other_pads = [Pad(source="gamepad 1", stick=(0.5, 0, -1.2))]
    ready.lost = {how} & {"link"}
    ready.run(0.4, **{"stick": {"stick": (0, 1.2, 0)}, "hold": {"hold": True}, "land": {"land": True}}.get(how, {}))
    ready.lost = set()
    ready.until(lambda: not ready.controller.armed, limit_s=7)
    assert not ready.controller.internal_error and math.dist(ready.position, (0, 0, 0.12)) < 0.08
    assert not ready.contact or ready.contact.down_mps < 0.5


def test_a_stick_in_the_climb_holds_and_does_not_dart_off(ready):
    ready.until(lambda: ready.position[2] > 0.6, take_off=True)
    ready.run(3, stick=(0, 1.2, 0))
    assert ready.output.phase is Phase.HOLD and abs(ready.position[1]) < 0.1 and "STICK_MOVED" in ready.shown


@pytest.mark.parametrize("degrees", [90, 180])
def test_a_wrong_heading_is_caught_in_the_take_off_and_grounds_it(stack, degrees):
    bench = Bench(stack, policy="classical", yaw=-math.radians(degrees))
    bench.distort = lambda sample: turned(sample, degrees)
    bench.until(lambda: bench.output.ready)
    bench.until(lambda: "AGAINST_COMMAND" in bench.alerts, take_off=True)
    bench.until(lambda: bench.output.command.request is Request.LEVEL, limit_s=0.2)
    assert Cue.ALARM in bench.cues
    bench.until(lambda: not bench.controller.armed, stick=(1.2, 0, 0))
    assert math.hypot(*bench.position[:2]) < 1.6 and bench.contact.down_mps < 0.6
    bench.run(3)
    assert "AGAINST_COMMAND" in bench.alerts and not bench.output.ready


def test_a_drone_that_is_shoved_aside_brakes_and_lands(stack):
    bench = Bench(stack, policy="classical").take_off()
    bench.run(1, stick=(0.7, 0, 0))
    while "AGAINST_COMMAND" not in bench.alerts:
        bench.vehicles.position[0, 1] += 0.01
        bench.step()
    bench.until(lambda: not bench.controller.armed, stick=(0.7, 0, 0))
    assert bench.position[1] < 0.4 and bench.contact.sideways_mps < 0.15 and bench.contact.down_mps < 0.6


def test_wild_flying_of_a_sluggish_drone_is_not_against_the_command(stack):
    bench = Bench(stack, policy="classical", response=DEFAULT_RESPONSE.delayed(0.2)).take_off()
    rng = np.random.default_rng(1)
    for _ in range(20):
        x, y, z = rng.choice([-1.2, 0, 1.2], 3)
        bench.run(rng.uniform(0.1, 1.5), stick=(x, y, z if bench.position[2] > 1.2 else 0.5))
        assert bench.output.phase is Phase.FLYING


def test_a_confirmation_holds_for_the_settings_that_were_confirmed():
    mocap, fence = MocapConfig(), FenceConfig()
    confirmed = Confirmed.of(mocap, fence)
    assert confirmed == Confirmed(heading="8ee5b8e0", fence="a85a2bf1")  # stored files hold these
    assert Confirmed().missing(mocap, fence) == ["heading", "fence"]
    assert confirmed.missing(MocapConfig(port=5, delay_s=0.01), FenceConfig(coasting_s=2)) == []
    assert confirmed.missing(MocapConfig(object="spare"), fence) == ["heading"]
    assert confirmed.missing(MocapConfig(origin_m=(1, 0, 0)), fence) == ["fence"]
    assert confirmed.missing(mocap, FenceConfig(height_m=3)) == ["fence"]
    assert confirmed.missing(MocapConfig(heading_deg=90), fence) == ["heading", "fence"]


@pytest.mark.parametrize("size_m, period_s", [(0.01, 0.1), (0.02, 0.2), (0.03, 1.1)])
def test_glitches_of_the_tracking_are_not_motion_against_the_command(ready, size_m, period_s):
    def glitch(sample):
        x, y, z = sample.position
        return sample.model_copy(update={"position": (x + size_m * (sample.time // period_s % 2), y, z)})

    ready.until(lambda: ready.position[2] > 0.15, take_off=True)
    ready.distort = glitch
    ready.run(6)
    assert "AGAINST_COMMAND" not in ready.shown
