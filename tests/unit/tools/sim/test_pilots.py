"""The simulated novices, beside recorded people."""

import numpy as np
import pytest

from alight.rig import MAX_SPEED_MPS
from alight_tools.evaluation.conditions import CONDITIONS
from alight_tools.fitting.simulated import fly_unassisted
from alight_tools.fitting.stick_comparison import person_statistics
from alight_tools.fitting.sticks import stick_statistics


def alone(condition, count):
    """Each unassisted flight's sticks, as shares of their travel; and the flights."""
    trajectories, flights = fly_unassisted([CONDITIONS[condition](3, index) for index in range(count)])
    return [trajectory.stick / MAX_SPEED_MPS for trajectory in trajectories], flights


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
    # The ranges are those of three public sets of people's flights and reaches.
    assert 0.5 <= pulses["median_push_s"] <= 0.8 and 0.14 < pulses["nearly_full_share"] < 0.58
    assert 0.33 < pulses["hard_share_of_short"] < 0.6 and pulses["full_down_share"] > 0.95


def test_a_recorded_person_has_those_statistics(data):
    person = person_statistics(data / "sticks" / "landings.csv")
    assert (
        0.5 <= person["median_push_s"] <= 0.81 and person["nearly_full_share"] > 0.1 and person["full_down_share"] == 1
    )
