"""Fitting pilots to recordings, training on them, and the fits of the simulator's own constants."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from alight.errors import AlightError
from alight_tools import workers
from alight_tools.evaluation.courses import course_episode, target_of
from alight_tools.evaluation.families import families_of
from alight_tools.fitting import people, population, recorded, vehicle
from alight_tools.fitting.columns import read_columns
from alight_tools.fitting.landing import MAX_ERROR_M, MeasuredLanding, Trajectory, measure
from alight_tools.fitting.paper_pilot import fit_paper_pilot
from alight_tools.fitting.simulated import fly_unassisted
from alight_tools.sim.pilots.paper import FITTED
from alight_tools.sim.pilots.pulse import PulsePilot, Style
from alight_tools.sim.vehicle import DEFAULT_RESPONSE
from alight_tools.training.recipe import Recipe
from basestation.assistant.models import SHIPPED, Models
from basestation.course.plan import Course
from places import STORED
from recorded_pilots import record_assisted, record_unassisted

PAPER = Course.named("paper")
NAME = "<b>Zoë</b> | x"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Six landings by a biased pilot, one of practice, one with no target, and one on another platform."""
    folder = tmp_path_factory.mktemp("study") / "flights"
    record_unassisted(folder, PAPER, "biased", 0, range(6), pilot=NAME)
    for index, oddity in {6: {"practice": True}, 7: {"target": None}, 8: {"target": target_of(PAPER, 7)}}.items():
        record_unassisted(folder, PAPER, "biased", 0, [index], pilot=NAME, **oddity)
    return folder


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(people, "_SIMULATED_FLIGHTS", 12)
    monkeypatch.setattr(workers, "core_count", lambda: 1)


def test_the_fit_finds_a_steady_bias_and_says_what_it_left_out(study, tmp_path, quick):
    figures, words = people.show_fit(recorded.read_landings(study), tmp_path, seed=0)
    for group in (figures["pilots"][NAME], figures["fitted"]):
        assert (group["mean_depth_m"], group["mean_sideways_m"]) == pytest.approx((0.4, -0.2), abs=0.08)
        assert group["steady_bias"]
    assert figures["recorded"]["landings"] == 6 and not figures["usual"]["steady_bias"]
    assert all(f"Left out 1 that {why}" in words for why in ("were practice", "had no surveyed", "never started"))
    assert f"| {NAME} | 6 |" in words and "[choice]" in words
    assert r"| \<b\>Zoë\</b\> \| x | 6 |" in (tmp_path / "results.md").read_text()
    assert len(recorded.read_landings(study, practice=True).landings) == 7


def test_too_few_landings_are_refused_with_the_reasons():
    with pytest.raises(AlightError, match=r"holds 0 usable landings.*were practice"):
        recorded.read_landings(STORED / "format-1.mcap")


def test_the_aim_is_found_in_real_recordings_though_the_assistant_landed_on_the_target(tmp_path, monkeypatch):
    monkeypatch.setattr(recorded, "MIN_LANDINGS", 1)
    errors = record_assisted(tmp_path, PAPER, "biased", 1, [1])
    assert recorded.read_landings(tmp_path).landings[0].error == pytest.approx(errors[0], abs=0.1)
    (old,) = recorded.read_landings(STORED / "format-1.mcap", practice=True).landings
    assert 0.25 < abs(old.error[0]) < 0.65  # the demo's pilot misjudges by 0.35 to 0.55 m


def test_a_pulse_pilots_style_is_measured():
    style = Style(peak_mps=0.8, longest=8, wait=9, clearance_m=1.3, descent_mps=0.7, ease_mps=0.3)
    episode = course_episode(PAPER, families_of("novices"), 0, 1)
    goal = episode.pilot.goal
    (flight,), _ = fly_unassisted([replace(episode, pilot=PulsePilot(style, goal, np.zeros(2), 0))])
    found = measure("", flight, goal, episode.arena.solids).style
    for name in ("peak_mps", "longest", "wait", "clearance_m", "descent_mps", "ease_mps", "start_down_m"):
        assert getattr(found, name) == pytest.approx(getattr(style, name), rel=0.15), name


@given(arrays(float, st.tuples(st.just(4), st.integers(1, 25), st.just(3)), elements=st.floats(-1.2, 1.2)))
def test_whatever_was_flown_gives_nothing_or_a_pilot_who_can_fly(rows):
    if landing := measure("", Trajectory(*rows), np.zeros(3), np.zeros((1, 3))):
        pilot = PulsePilot(landing.style, np.zeros(3), landing.error, 0)
        assert np.hypot(*landing.error) < MAX_ERROR_M
        assert np.isfinite([pilot.stick(np.ones(3), np.zeros(3), np.zeros(3)) for _ in range(30)]).all()


def test_people_who_always_fall_short_give_pilots_who_do():
    short = [MeasuredLanding("", np.array([0.4 - 0.8 * out, 0]), out, Style(), None, None) for out in (True, False)]
    rng = np.random.default_rng(0)
    for goal_x in (-2.0, 2.0) * 10:
        assert population.draw_error(short, rng, np.zeros(3), np.array([goal_x, 0, 0]))[0] * goal_x < 0


def test_a_recipe_with_recordings_trains_only_the_goal_head_and_keeps_only_a_clear_gain(
    study, tmp_path, monkeypatch, quick
):
    torch = pytest.importorskip("torch")
    from alight_tools.training import choice
    from alight_tools.training.export import load_weights
    from alight_tools.training.train import train

    verdicts = [
        choice.compare_choices(np.arange(50) < before, np.arange(50) >= 50 - after)["kept"]
        for before, after in ((9, 1), (3, 1), (0, 0), (1, 9))
    ]
    assert verdicts == [True, False, False, False]

    budget = "[choice]\nrounds = 1\nflights = 2\nupdates = 3\nvalidation_flights = 1\n"
    (path := tmp_path / "recipe.toml").write_text(f"recordings = {json.dumps(str(study))}\n{budget}")
    shipped = load_weights(SHIPPED)[1].state_dict()

    def changed_parts():
        result = train(Recipe.load(path), tmp_path / "run")
        assert Models(result["models"]).manifest.rig == Models().manifest.rig and Path(result["fit"]["plot"]).exists()
        weights = load_weights(Path(result["models"]))[1].state_dict()
        return {name.split(".")[0] for name in shipped if not torch.equal(shipped[name], weights[name])}

    assert changed_parts() == set()  # one flight cannot show a gain
    monkeypatch.setattr(choice, "_SIGNIFICANCE", 2)
    assert changed_parts() == {"goal_head"}  # from the checkpoint

    monkeypatch.setattr(recorded, "_unusable", lambda *_: "")
    with pytest.raises(AlightError, match="other settings"):  # there is now one landing more
        changed_parts()


def test_a_recipe_of_release_0_1_loads():
    recipe = Recipe.model_validate({"perception": {"divergence_weight": 1}, "td3": {"lookahead": 8, "target_rate": 1}})
    assert (recipe.perception.kl_weight, recipe.td3.n_step, recipe.td3.tau) == (1, 8, 1)


def test_the_vehicles_fit_finds_the_constants_that_made_its_steps(tmp_path):
    commands = np.repeat([(0.6, 0, 0.5), (0, 0, 0), (-0.3, 0, -0.3), (0, 0, 0)], 80, axis=0)
    true = np.array([(0.08, 0.12, 1.2, 0.3), (0.04, 0.16, 1.6, 0.9)])
    (velocities,) = vehicle.simulate([vehicle.Steps(commands, commands, DEFAULT_RESPONSE)], true)
    table = np.column_stack([np.arange(len(commands)) / 50, commands, velocities])
    np.savetxt(steps := tmp_path / "steps.csv", table, delimiter=",", header=",".join(vehicle.COLUMNS), comments="")
    (parameters := tmp_path / "4.7.param").write_text("WP_ACC,2.5\nWP_ACC_Z,1\nPSC_NE_JERK,5\nPSC_D_JERK,5\n")
    figures, _ = vehicle.fit_vehicle([vehicle.read_steps(steps, parameters)])
    for axis, constants in zip(figures["fitted"].values(), true, strict=True):
        assert list(axis.values()) == pytest.approx([*constants, 0], abs=0.02)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("title\na,b\n1,2\n3,4\n", "one column named a"),
        ("a,b\n1,2\n\n3,nan\n", "row 4: b is 'nan'"),
        ("a,b\n1,2\n3\n", "row 3"),
    ],
)
def test_a_bad_table_is_refused_with_its_place(tmp_path, text, cause):
    (path := tmp_path / "table.csv").write_text(text)
    with pytest.raises(AlightError, match=cause):
        read_columns(path, ("a", "b"))


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_table_from_a_spreadsheet_is_read(tmp_path, delimiter):
    (path := tmp_path / "table.csv").write_bytes(
        "\ufeffB,note,a\r\n1,x,2\r\n3,y,4\r\n".replace(",", delimiter).encode()
    )
    assert read_columns(path, ("a", "b")).tolist() == [[2, 1], [4, 3]]


@pytest.mark.long
def test_the_simulators_vehicle_is_nearly_the_best_fit_to_ardupilot(data):
    sitl = data / "sitl"
    flights = [vehicle.read_steps(sitl / f"steps_{name}.csv", sitl / f"{name}.param") for name in ("default", "tuned")]
    figures, _ = vehicle.fit_vehicle(flights)
    for axis, fitted in figures["fitted"].items():
        assert fitted["rms_mps"] <= figures["simulator"][axis]["rms_mps"] < fitted["rms_mps"] + 0.003


@pytest.mark.long
def test_the_papers_pilot_is_fitted_again():
    fitted = fit_paper_pilot(pilots=100, seed=0)[0]["fitted"]
    assert (fitted["depth_error_m"], fitted["proficiency_scale"]) == pytest.approx(FITTED, rel=0.15)
