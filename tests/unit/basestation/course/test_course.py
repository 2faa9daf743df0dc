import math

import numpy as np
import pytest
from conftest import demo
from hypothesis import given
from hypothesis import strategies as st

from alight.errors import AlightError
from alight.rig import DEFAULT_RIG
from alight_tools.sim.arena import course_arena, paper_arena
from alight_tools.sim.solids import highest_near
from basestation.assistant.decision import Mode
from basestation.course import logbook
from basestation.course.blinding import NO_ASSISTANCE
from basestation.course.messages import Briefing, Enrolment, Order
from basestation.course.plan import PAPER, Course, Platform, Task
from basestation.course.scoring import Track
from basestation.messages import Phase, Sample
from basestation.mocap.filter import PoseFilter
from bench import Bench
from school import GROUNDED, School, hop

FAR = Platform(name="far", position_m=(1.4, 0))
NEXT = Platform(name="next", position_m=(1.4, 1))
TO_FAR = Briefing(id="", target=FAR, platforms=[FAR, NEXT])


@pytest.mark.parametrize("first, modes", [(None, ["manual", "assist"]), ("assist", ["assist", "manual"])])
def test_the_papers_study_in_either_order_resumes_after_every_break(tmp_path, first, modes):
    flown = [School(tmp_path, first=first if n == 0 else None).fly() for n in range(20)]
    assert [briefing.mode for briefing in flown] == [modes[0]] * 10 + [modes[1]] * 10
    assert [b.target for b in flown[:10]] == [b.target for b in flown[10:]] and [b.done for b in flown] == list(
        range(20)
    )
    assert School(tmp_path).briefing.target is None and School(tmp_path, "Bo").briefing.done == 0
    arena = paper_arena(np.random.default_rng(0)).platforms
    assert {platform.top for platform in flown[0].platforms} == set(map(tuple, arena.tolist()))


def test_a_voided_landing_is_flown_again_even_after_a_power_cut(tmp_path):
    school = School(tmp_path)
    school.fly()
    second = school.fly()
    school.step(GROUNDED, Order(void=second.id))
    with (tmp_path / logbook.NAME).open("ab") as file:
        file.write(b'\n{"id": "half a li\xff\0')
    again = School(tmp_path).fly()
    assert (again.number, again.replaces) == (2, [second.id]) and School(tmp_path).briefing.number == 3


def test_nothing_changes_a_briefing_in_flight(tmp_path):
    school = School(tmp_path)
    briefing, other = school.briefing, Order(enrolment=Enrolment.typed("Bo", None, None))
    for output in list(hop(briefing.target.top))[:-1]:
        school.step(output, other)
    assert school.briefing == briefing


@pytest.mark.parametrize(
    "to, down_mps, result, miss",
    [
        ((1.5, 0.1, 0.12), 0.2, "safe", None),
        ((1.4, 0, 0.12), 0.7, "too fast", None),
        ((1.6, 0, 0.12), 0.2, "on an edge", "overshoot"),
        ((0.9, 0.1, 0), 0.2, "floor", "undershoot"),
        ((1.45, -0.5, 0), 0.2, "floor", "aside"),
        ((1.4, 1.0, 0.12), 0.2, "wrong platform", "aside"),
        ((1.4, 0.75, 0.12), 0.2, "wrong platform", "aside"),
        ((0.4, 0, 0.4), 0.2, "other surface", "undershoot"),
        ((1.4, 0, 0.12), 2.0, "crash", None),
    ],
)
def test_outcomes(to, down_mps, result, miss):
    score = judged(hop(to, down_mps))
    assert (score.result, score.miss, score.error_m) == (result, miss, pytest.approx(math.dist(to[:2], (1.4, 0))))
    assert score.time_ratio_s_per_m == pytest.approx(4.9 / math.hypot(1.4, 1))
    assert score.path_ratio == pytest.approx(0.98 * math.dist(to, (0, 0, 1.12)) / math.hypot(1.4, 1))
    assert score.success == (result == "safe")
    assert score.platform == {"floor": None, "other surface": None, "wrong platform": "next"}.get(result, "far")


def judged(outputs):
    track = Track()
    for output in outputs:
        track.add(output)
    return track.judge(TO_FAR, DEFAULT_RIG)


def test_a_drone_that_tips_over_has_crashed_even_if_that_hides_its_markers():
    *tracked, disarmed = hop((1.65, 0, 0.05), attitude=(0, math.sin(0.6), 0, math.cos(0.6)))
    assert judged([*tracked, disarmed]).result == "crash"
    assert judged([*tracked, disarmed.model_copy(update={"time": 9})]).result == "crash"


def test_a_flight_into_a_wall_is_a_crash():
    climb = list(hop((0, 0, 0.6), start=(0, 0, 0.12)))[:-2]
    across = [each.model_copy(update={"time": each.time + 5.1}) for each in hop((2, 1.5, 0.6), start=(0, 0, 0.6))]
    assert judged([*climb, *across]).result == "crash"


def test_corrections_in_opposite_directions_add_up():
    def corrected(n, output):
        velocity = (0.2 if n < 25 else -0.2, 0, 0)
        return output.model_copy(update={"assistance": NO_ASSISTANCE.model_copy(update={"velocity": velocity})})

    assert judged(corrected(*each) for each in enumerate(hop(FAR.top))).assistance_m == pytest.approx(0.98)


def test_a_safe_landing_is_no_success_once_the_fence_has_taken_control():
    track = Track()
    for n, output in enumerate(hop(FAR.top)):
        track.add(output.model_copy(update={"phase": Phase.RETURN}) if n == 10 else output)
    score = track.judge(TO_FAR, DEFAULT_RIG)
    assert score.result == "safe" and score.fenced and not score.success


@pytest.mark.parametrize("mode", ["assist", "manual"])
def test_the_score_agrees_with_the_simulators_truth(stack, mode):
    bench, track = Bench(stack), Track()
    bench.selector.mode, bench.watchers = Mode(mode), [lambda tick, output: track.add(output)]
    bench.take_off().until(lambda: bench.position[0] > 0.75, stick=(0.5, 0, 0))
    bench.run(1)
    short_m = 1.4 - bench.position[0]
    assert track.judge(TO_FAR, DEFAULT_RIG) is None  # still in the air
    bench.until(lambda: not bench.output.armed, stick=(0, 0, -0.5))
    score, contact = track.judge(TO_FAR, DEFAULT_RIG), bench.vehicles.contacts[0]
    assert score.position == pytest.approx(contact.position, abs=0.002) and score.mode == mode
    assert (score.down_mps, score.sideways_mps) == pytest.approx((contact.down_mps, contact.sideways_mps), abs=0.06)
    helped_m = short_m if mode == "assist" else 0
    assert helped_m <= score.assistance_m <= 1.4 * helped_m  # braking at the end is a correction too
    assert (score.result == "safe") == (mode == "assist") == (score.braking_mps > 0.2)


@pytest.mark.parametrize("speed", [0.3, 0.5, 0.65, 0.8, 1.2])
def test_a_hard_landing_is_read_through_the_filters_rebound(speed):
    for seed in range(10):
        rng, poses, track = np.random.default_rng(seed), PoseFilter(), Track()
        for n, time in enumerate(np.arange(0, 3.5, 0.01) + rng.uniform(0, 0.02)):
            poses.add(
                Sample(
                    time=time,
                    position=tuple(rng.normal((1.4, 0, max(0.12, 0.7 - speed * time)), 2e-4)),
                    attitude=(0, 0, 0, 1),
                )
            )
            phase, pose = Phase.FLYING if time < 3 else Phase.SETTLE, poses.pose(time)
            if n % 2:
                track.add(GROUNDED.model_copy(update={"time": time, "armed": True, "phase": phase, "pose": pose}))
        assert track.judge(TO_FAR, DEFAULT_RIG).down_mps == pytest.approx(speed, abs=0.03)


def test_a_hover_that_loses_tracking_is_no_landing():
    track = Track()
    for output in list(hop((1.4, 0, 0.8)))[:-1]:
        track.add(output)
    track.add(GROUNDED.model_copy(update={"time": 9}))
    assert track.judge(TO_FAR, DEFAULT_RIG) is None


def test_the_land_button_is_not_credited_to_an_unassisted_pilot(stack):
    bench, track = Bench(stack), Track()
    bench.selector.mode, bench.watchers = Mode.MANUAL, [lambda tick, output: track.add(output)]
    bench.take_off().until(lambda: not bench.output.armed, land=True)
    assert track.judge(TO_FAR, DEFAULT_RIG).mode == "takeover"


@given(st.floats(-180, 180), st.booleans(), st.floats(-0.6, 0.6), st.floats(-0.6, 0.6))
def test_a_platform_covers_what_the_simulator_builds(heading, rounded, x, y):
    platform = Platform(name="p", position_m=(0.1, 0), size_m=(0.83, 0.41), heading_deg=heading, round=rounded)
    course = Course(name="c", platforms=[platform], landings=[Task(target="p")])
    solids = course_arena(np.random.default_rng(0), course).solids
    assert platform.covers((x, y)) == (highest_near(solids, x, y, 1e-12)[0] > 0)
    assert all(highest_near(solids, *corner, 1e-6)[0] for corner in platform.outline())


@pytest.mark.parametrize(
    "change, words",
    [
        (('["9",', '["10",'), "landing 1 has the target '10'; use one of 1, 2"),
        (('name = "2"', "name = 1"), "two platforms are named '1'"),
        (('["9",', '[{ target = "9", lesson = "choosing" },'), 'the lesson "choosing" needs mode = "assist"'),
        (("[-1.4, 1.4]", "[-1400, 1400]"), r"platforms \(item 1\).position_m"),
    ],
)
def test_a_bad_course_names_its_place(tmp_path, change, words):
    (path := tmp_path / "course.toml").write_text(PAPER.read_text("utf-8").replace(*change), "utf-8")
    with pytest.raises(AlightError, match=words):
        Course.named(path)


@pytest.mark.long
def test_the_papers_study_is_flown_in_two_sittings(tmp_path):
    landings = [
        landing["safe"]
        for sitting in (["--first", "assist", "--landings", 7], [])
        for landing in demo(tmp_path, "--course", "paper", "--name", "Ana", *sitting)["landings"]
    ]
    scored = [entry.score.result == "safe" for entry in logbook.read(tmp_path).values()]
    assert landings == scored == [True] * 10 + [False] * 10
