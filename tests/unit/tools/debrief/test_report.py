"""What a report counts together, and its statistics."""

import os
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from alight.errors import AlightError
from alight_tools.debrief import plots
from alight_tools.debrief.experience import backward_elimination
from alight_tools.debrief.grouping import sections
from alight_tools.debrief.report import report
from alight_tools.debrief.significance import across_pilots
from alight_tools.debrief.tables import read_tables
from basestation.course.questions import Question
from school import School
from studies import FAR, ROUND, Page, answer, off_by, record

PILOTS, LANDINGS = 12, 3
OWN = [Question(id="trust", text="<i>I trust it</i>"), Question(id="hand", text="Hand?", choices=("Left", "Right"))]


@pytest.fixture
def reported(tmp_path, monkeypatch):
    """Reports on the test's folder, without the pictures, which take most of the time."""
    for name in ("trajectories", "touchdowns", "timeline", "workload"):
        monkeypatch.setattr(plots, name, lambda *_: "")
    return lambda: report(tmp_path, tmp_path / "r.html", None)


def fly_a_study(folder):
    """Pilots with more hours miss by less when unassisted. Every second one is assisted first."""
    rng = np.random.default_rng(0)
    experience = np.column_stack([rng.integers(1, 3, PILOTS), rng.integers(1, 6, (PILOTS, 5))])
    misses = {
        "manual": rng.normal(0.07 * experience[:, [1]] - 0.45, 0.04, (PILOTS, LANDINGS)),
        "assist": rng.normal(0, 0.09, (PILOTS, LANDINGS)),
    }
    tlx = {mode: 5 * rng.integers(low, low + 9, (PILOTS, 6)) for mode, low in (("manual", 8), ("assist", 3))}
    for n in range(PILOTS):
        answer(folder, f"p{n:02}", "experience", experience[n])
        for mode in ("assist", "manual") if n % 2 else ("manual", "assist"):
            for miss in misses[mode][n]:
                record(folder, off_by(miss), mode, pilot=f"p{n:02}", condition=mode, block=mode)
            answer(folder, f"p{n:02}", "tlx", tlx[mode][n], condition=mode, block=mode)
            trust = None if n == 0 else 2 + n % 3 + (mode == "assist" and n > 4)
            answer(folder, f"p{n:02}", "own", [trust, 1 + (n > 2)], OWN, condition=mode, block=mode)
    return SimpleNamespace(misses=misses, tlx=tlx, experience=experience)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    truth = fly_a_study(folder := tmp_path_factory.mktemp("study"))
    (course,) = report(folder, folder / "r.html", None)["courses"]
    return SimpleNamespace(**vars(truth), course=course, page=Page((folder / "r.html").read_text("utf-8")))


def test_table_i_and_the_papers_tests_are_scipys(study):
    alone, helped = (np.abs(each).ravel() for each in study.misses.values())
    won, lost = ((a > 0.15) & (b <= 0.15) for a, b in ((alone, helped), (helped, alone)))
    expected = {
        "success_rate": stats.binomtest(won.sum(), won.sum() + lost.sum()),
        "mean_error_m": stats.ttest_ind(alone, helped, equal_var=False),
        "median_error_m": stats.median_test(alone, helped),
        "error_variance_m2": stats.levene(alone, helped),
    }
    p = study.course["comparisons"][0]["by_landing"]["p"]
    assert {key: p[key] for key in expected} == pytest.approx(
        {k: v.pvalue for k, v in expected.items()}, rel=1e-6, abs=0
    )
    manual, assist = study.course["conditions"].values()
    assert manual["success_rate"] == pytest.approx((alone <= 0.15).mean())
    assert assist["error_variance_m2"] == pytest.approx(helped.var(ddof=1))
    assert manual["undershoot_share"] == pytest.approx((study.misses["manual"] < -0.15).sum() / (alone > 0.15).sum())
    assert len(study.course["pilots"]) == PILOTS and assist["landings"] == PILOTS * LANDINGS


def test_tests_across_people_take_the_person_as_the_unit(study):
    alone, helped = (np.abs(each).mean(axis=1) for each in study.misses.values())
    expected, ours = stats.ttest_rel(helped, alone), study.course["comparisons"][0]["by_pilot"]["mean_error_m"]
    assert (ours["test"], ours["pilots"]) == ("paired t", PILOTS)
    assert [ours["p"], *ours["interval"]] == pytest.approx([expected.pvalue, *expected.confidence_interval()])


def test_pilots_who_each_flew_one_condition_get_welchs_test_and_too_few_get_none():
    ours = across_pilots({"a": 1, "b": 2, "c": 4}, {"d": 5, "e": 9})
    assert (ours["test"], ours["difference"]) == ("Welch", pytest.approx(7 - 7 / 3))
    assert ours["p"] == pytest.approx(stats.ttest_ind([1, 2, 4], [5, 9], equal_var=False).pvalue)
    for first, second in (({"a": 1}, {"a": 2}), ({"a": 1}, {"b": 2}), ({}, {"a": 1}), ({}, {})):
        assert across_pilots(first, second)["p"] is None
    assert across_pilots({"a": 0.1, "b": 0.7}, {"a": 0.3, "b": 0.9})["p"] is None  # they differ only by rounding


def test_the_tlx_and_a_labs_own_questions(study):
    alone, helped = study.tlx.values()
    mental, *_, overall = study.course["questionnaires"]["tlx"]
    assert mental["groups"]["Assisted"]["sd"] == pytest.approx(helped[:, 0].std(ddof=1))
    welch = stats.ttest_ind(alone[:, 0], helped[:, 0], equal_var=False)
    assert mental["comparisons"][0]["welch_p"] == pytest.approx(welch.pvalue)
    paired = stats.ttest_rel(alone.mean(axis=1), helped.mean(axis=1))
    assert overall["comparisons"][0]["by_pilot"]["p"] == pytest.approx(paired.pvalue, rel=1e-6, abs=0)
    trust, hand = study.course["questionnaires"]["own"]
    assert trust["groups"]["Unassisted"]["skipped"] == 1
    assert trust["comparisons"][0]["by_pilot"]["difference"] == pytest.approx(7 / 11)
    assert hand["groups"]["Assisted"]["choices"] == [3, 9] and not hand["comparisons"]
    assert "<i>I trust it</i>" in study.page.text and "i" not in study.page.tags


def test_the_regression_finds_the_experience_that_matters(study):
    regression, hours = study.course["regression"], study.experience[:, 1]
    alone, helped = (np.abs(each).mean(axis=1) for each in study.misses.values())
    line = stats.linregress(hours, alone)
    assert regression["coefficients_m"] == pytest.approx({"intercept": line.intercept, "drone_hours": line.slope})
    assert (
        regression["steps"][-1]["drone_hours"] == pytest.approx(line.pvalue, rel=1e-6, abs=0)
        and len(regression["steps"]) == 7
    )
    assert list(regression["proficiency"].values()) == pytest.approx((hours - hours.min()) / np.ptp(hours))
    assert regression["slopes"]["Assisted"]["mean_error_m"]["p"] == pytest.approx(
        stats.linregress(hours, helped).pvalue
    )

    # Dropping one variable from the whole model gives an F test that equals its t-test.
    def unexplained(columns):
        return np.linalg.lstsq(np.column_stack(columns), alone)[1][0]

    others = [np.ones(PILOTS), *study.experience.T]
    whole, freedom = unexplained([*others, np.arange(PILOTS) % 2]), PILOTS - 8
    p = stats.f.sf((unexplained(others) - whole) / (whole / freedom), 1, freedom)
    assert regression["steps"][0]["unassisted_second"] == pytest.approx(p)


def test_a_variable_that_adds_nothing_is_named_and_left_out():
    x, values = np.arange(6.0), np.array([0.1, 1.0, 2.2, 2.9, 4.1, 5.0])
    result = backward_elimination({"intercept": np.ones(6), "same": np.full(6, 3.0), "x": x, "twice": 2 * x}, values)
    assert result["redundant"] == ["same", "twice"] and list(result["coefficients_m"]) == ["intercept", "x"]


def test_too_few_pilots_get_a_reason_in_place_of_the_regression(tmp_path, reported):
    record(tmp_path, mode="manual")
    answer(tmp_path, "ANA", "experience", [1] * 6)
    assert "needs 10 pilots" in reported()["courses"][0]["regression"]["problem"]


def test_courses_versions_practice_simulated_pilots_and_models_are_kept_apart(tmp_path, reported):
    for fields in ({}, {"course": "other"}, {"course_id": "b"}, {"practice": True}, {"simulated_pilot": True}):
        record(tmp_path, **fields)
    for platforms in ([FAR], [FAR, ROUND]):
        record(tmp_path, course="old", course_id="", platforms=platforms)
    for mode, models in (("assist", "m2"), ("assist", None), ("manual", "m1"), ("manual", "m2")):
        record(tmp_path, mode=mode, models=models)
    result = reported()
    counts = {c["title"]: {name: g["landings"] for name, g in c["conditions"].items()} for c in result["courses"]}
    assert counts.pop("study (version 1)") == {"manual": 2, "assist (classical)": 1, "assist (m1)": 1, "assist (m2)": 1}
    assert list(counts.values()) == [{"assist": 1}] * 6 and list(counts)[-1] == "study (version 1, practice)"
    assert "7 sections" in result["notes"][0] and "3 different assistants" in result["notes"][1]


def test_outcomes_are_told_apart_and_the_wrong_platform_is_named(tmp_path, reported):
    for place in (FAR.top, off_by(0.2), off_by(0.6), ROUND.top):
        record(tmp_path, place)
    record(tmp_path, down_mps=2.5)
    record(tmp_path, (3, 0, 0), id="void")
    record(tmp_path, (1, 1, 0), target=None, replaces=["void"])
    record(tmp_path, scored=False)
    result = reported()
    figures = result["courses"][0]["conditions"]["assist"]
    seen = {outcome: count for outcome, count in figures["outcomes"].items() if count}
    assert seen == dict.fromkeys(("safe", "on an edge", "floor", "wrong platform", "crash"), 1)
    text = Page((tmp_path / "r.html").read_text("utf-8")).text
    assert "on round instead of far (1)" in text and "wrong platform (round)" in text
    assert all(
        f"1 of 8 flights {why}" in text for why in ("were voided", "had no recorded target", "were flown without")
    )


def test_each_touchdown_is_drawn_on_its_own_targets_outline(tmp_path, monkeypatch):
    record(tmp_path, off_by(0.1))
    record(tmp_path, (1.4, 1.6, 0.12), target=ROUND)
    monkeypatch.setattr(plots, "_url", lambda figure: figure)
    panels = plots.touchdowns(sections(read_tables(tmp_path).flights)[0].conditions).axes[:2]
    assert [np.ptp(panel.collections[0].get_paths()[0].vertices) for panel in panels] == pytest.approx([0.5, 0.8])
    assert np.vstack([panel.lines[0].get_xydata() for panel in panels]) == pytest.approx(np.array([[0, 0.1], [0.2, 0]]))


def test_only_an_earlier_report_and_table_are_replaced(tmp_path, reported):
    flight, out = record(tmp_path), tmp_path / "out"
    out.mkdir()
    for _ in range(2):
        report(flight, out / "r.html", out / "r.csv")
    shutil.copy(flight, out / "flight.bak")
    (out / "mine.csv").write_bytes((out / "r.csv").read_bytes().replace(b"truncated", b"truncated,my notes"))
    before = {path: path.read_bytes() for path in out.iterdir()}
    os.mkfifo(out / "pipe")
    taken = [("flight.bak", "new"), ("r.csv", "new"), ("pipe", "new"), ("new", "new")]
    for page, table in [*taken, ("new", "r.html"), ("new", "mine.csv"), ("new", "pipe")]:
        with pytest.raises(AlightError):
            report(flight, out / page, out / table)
    assert {path: path.read_bytes() for path in out.iterdir() if not path.is_fifo()} == before


def test_a_course_as_the_base_station_runs_it_is_reported_with_its_answers(tmp_path, reported):
    (course := tmp_path / "course.toml").write_text("""
        name = "Blind"
        blind = true
        shuffle = "blocks"
        platforms = [{ name = "A", position_m = [1.4, 0] }]
        blocks = [
            { name = "warm-up", mode = "manual", practice = true, landings = ["A"] },
            { name = "one", mode = "manual", condition = "alone", landings = ["A"], ask = ["tlx"] },
            { name = "two", mode = "assist", landings = ["A"], ask = ["tlx"] },
        ]""")
    for pilot in ("Ana", "Bo"):
        school = School(tmp_path, pilot, course=course)
        while not school.standing.complete:
            if school.standing.form:
                school.answer()
            else:
                fields = dict(school.fly())
                record(tmp_path, **fields | {"models": None})
    result = reported()
    earnest, practice = result["courses"]
    assert {name: group["pilots"] for name, group in earnest["conditions"].items()} == {"alone": 2, "assist": 2}
    assert list(earnest["questionnaires"]["tlx"][0]["groups"]) == ["alone", "Assisted"]
    assert practice["title"] == "Blind (practice)" and len(result["notes"]) == 1
