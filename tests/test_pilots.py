"""The simulated novices, beside recorded people. With -s, this prints the figures of docs/simulator.md."""

import csv
import itertools

import numpy as np
import pytest

from alight.rig import MAX_SPEED_MPS
from alight_tools.evaluation.conditions import CONDITIONS
from alight_tools.sim.flights import Flights


def alone(condition, count):
    """Each unassisted flight's sticks, as shares of their travel; and the flights."""
    flights = Flights([CONDITIONS[condition](3, index).without_cameras() for index in range(count)])
    sticks = [[] for _ in range(count)]
    while observations := flights.observe():
        for row, now in observations.items():
            sticks[row].append(now.stick / MAX_SPEED_MPS)
        flights.advance({row: now.stick for row, now in observations.items()})
    return [np.array(rows) for rows in sticks], flights


def stick_statistics(landings, period_s):
    """A push is one sideways axis, held beyond 15% of its travel in one direction."""
    pushes = []
    for axis in (sticks[:, n] for sticks in landings for n in (0, 1)):
        for sign, run in itertools.groupby(axis, lambda value: np.sign(value) * (abs(value) > 0.15)):
            pushes += [(len(values := list(run)) * period_s, np.abs(values).max())] if sign else []
    seconds, peaks = np.array(pushes).T
    return {
        "median_s": np.median(seconds),
        "to_90_percent": np.mean(peaks >= 0.9),
        "short_and_hard": np.mean(peaks[seconds <= 1.001] > 2 / 3),
        "full_down": np.mean([sticks[:, 2].min() < -0.95 for sticks in landings]),
    }


@pytest.fixture(scope="module")
def novices():
    return alone("arena", 400)


def test_novices_land_about_half_the_time_alone_and_err_along_the_line_of_sight(novices):
    flights = novices[1]
    safe = np.mean([outcome.safe for outcome in flights.outcomes.values()])
    along, across = (flights.vehicles.position - [episode.pilot.goal for episode in flights.episodes]).T[:2]
    right = np.abs(along) < 0.25
    print(f"\nsafe {safe:.3f}, right {right.mean():.2f}, within {along[right].std():.3f} and {across.std():.3f} m")
    assert 0.42 < safe < 0.58 and 0.52 < right.mean() < 0.68
    assert along[right].std() == pytest.approx(0.06, abs=0.012) and across.std() == pytest.approx(0.05, abs=0.01)


def test_pulsing_novices_move_their_sticks_as_recorded_people_do(novices):
    pulses = stick_statistics([sticks for row, sticks in enumerate(novices[0]) if row % 4 != 1], 0.1)
    print("\npulses", pulses, "\nstrokes", stick_statistics(novices[0][1::4], 0.1))
    print("harder", stick_statistics(alone("harder", 100)[0], 0.1))
    # The ranges are those of three public sets of people's flights and reaches.
    assert 0.5 <= pulses["median_s"] <= 0.8 and 0.14 < pulses["to_90_percent"] < 0.58
    assert 0.33 < pulses["short_and_hard"] < 0.6 and pulses["full_down"] > 0.95


def test_a_recorded_person_has_those_statistics(data):
    with (data / "sticks" / "landings.csv").open() as file:
        episodes = itertools.groupby(csv.DictReader(file), lambda row: row["episode"])
        landings = [[(float(r["forward"]), float(r["right"]), -float(r["down"])) for r in rows] for _, rows in episodes]
    person = stick_statistics(list(map(np.array, landings)), 0.2)
    print("\nperson", person)
    assert 0.5 <= person["median_s"] <= 0.81 and person["to_90_percent"] > 0.1 and person["full_down"] == 1
