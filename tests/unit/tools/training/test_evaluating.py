"""`alight evaluate` on a user's own course, rig, pilot and policy."""

import json
import runpy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from alight.errors import AlightError
from alight_tools import workers
from alight_tools.api import evaluate
from alight_tools.cli import app
from alight_tools.evaluation import landings
from alight_tools.evaluation.courses import course_episode
from alight_tools.evaluation.families import NOVICES
from basestation import Proposal
from basestation.course.plan import Course
from places import ROOT, STORED

EXAMPLES = ROOT / "docs" / "examples"
FAR_AND_TALL = """
name = "ours"
platforms = [
  { name = "low", position_m = [20, 20] },
  { name = "tall", position_m = [21.6, 20], height_m = 0.7, size_m = [0.7, 0.7] },
]
landings = [{ target = "tall" }, { target = "low" }]
"""


def command(*arguments):
    return CliRunner().invoke(app, ["evaluate", *map(str, arguments)], catch_exceptions=False).stdout


@pytest.fixture
def one_core(monkeypatch):
    monkeypatch.setattr(workers, "core_count", lambda: 1)


def test_a_course_is_flown_to_its_targets_and_gives_the_same_landings_on_any_number_of_cores(
    tmp_path, monkeypatch, one_core
):
    (course := tmp_path / "ours.toml").write_text(FAR_AND_TALL)
    result = json.loads(command("--course", course, "--landings", 2, "--seed", 5, "--json"))
    assert [(each["target"], each["safe"]) for each in result["landings"]] == [("tall", True), ("low", True)]
    assert all(each["error_m"] < 0.1 for each in result["landings"])
    monkeypatch.setattr(landings, "_MIN_CHUNKS_PER_CORE", 1e-3)  # both in one batch
    assert evaluate(course=course, landings=2, seed=5)["landings"] == result["landings"]


@given(st.lists(st.tuples(st.floats(-3, 3), st.floats(-3, 3), st.floats(0.05, 2)), min_size=1, max_size=3))
def test_every_flight_on_a_course_starts_over_its_platforms_and_has_some_way_to_go(places):
    platforms = [{"name": str(n), "position_m": (x + 8 * n, y), "height_m": z} for n, (x, y, z) in enumerate(places)]
    course = Course(name="any", platforms=platforms, landings=[{"target": each["name"]} for each in platforms])
    episode = course_episode(course, NOVICES, 0, len(places))
    assert episode.start[2] >= episode.arena.platforms[:, 2].max() + 0.5
    assert 0.7 < np.hypot(*(episode.start - episode.pilot.goal)[:2]) < 5.001


def test_another_rig_is_flown(tmp_path, one_core):
    (rig := tmp_path / "basestation.toml").write_text("[rig]\nfoot_offset_m = 0.27\npropeller_reach_m = 0.45\n")
    options = "--course", "paper", "--system", "policy", "--landings", 1, "--json"
    wide = json.loads(command(*options, "--rig", rig))
    usual = json.loads(command(*options, "--against", "shipped"))
    assert not wide["landings"][0]["safe"]  # its feet do not fit on the platform
    assert usual["landings"][0]["safe"] and usual["against"]["mean_error_m"] == usual["policy"]["mean_error_m"]


def test_recorded_flights_are_scored():
    recording = STORED / "format-1.mcap"
    result = json.loads(command("--flights", recording, "--system", "classical", "--json"))
    assert (result["flights"], result["policy"]) == (1, "classical") and "right_platform" in result


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--course paper --condition arena", "--condition does not go with --course"),
        ("--pilots biased", "Add --course"),
        ("--flights here --landings 3", "--landings does not go with --flights"),
        ("--flights here --system nearest", "cannot score"),
        ("--table here --course paper", "--course does not go with --table"),
        ("--rig a.toml --config b.toml", "--config does not go with --rig"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(arguments, cause):
    with pytest.raises(AlightError, match=cause):
        command(*arguments.split())


def test_the_example_pilot_misses_alone_and_lands_with_the_assistant():
    result = runpy.run_path(EXAMPLES / "own_pilot.py")["main"](landings=1)
    assert result["unassisted"]["mean_error_m"] > 0.3 and result["assisted"]["safe_share"] == 1


def test_the_example_policy_is_what_flies():
    results = runpy.run_path(EXAMPLES / "python_policy.py")["main"](landings=1)
    assert results["nearest"]["assisted"]["safe_share"] == 1
    assert results["nearest"]["landings"] != results["shipped"]["landings"]


class Wrong:
    def __init__(self, *_):
        pass

    def stick(self, position, velocity, flown):
        return [0, 0]

    def propose(self, now, platforms):
        return Proposal(now.stick, now.position * np.nan, 1.0)


@pytest.mark.parametrize(("role", "method"), [("pilot", "stick"), ("policy", "propose")])
def test_a_wrong_answer_names_the_users_method(role, method):
    with pytest.raises(ValueError, match=f"Wrong.{method} returned"):
        evaluate(**{role: Wrong}, landings=1)
