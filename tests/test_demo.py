"""The real processes, on real sockets, in real time."""

import json

import pytest

from alight.refuge import RIDE_THROUGH_S
from conftest import alight, demo


def replayed(*recordings):
    return json.loads(alight("replay", *recordings, "--json").stdout)


def test_a_pilot_who_misjudges_depth_lands_and_the_flights_replay_exactly(flown):
    result = flown
    assert [landing["safe"] for landing in result["landings"]] == [True, True] and len(result["recordings"]) == 2
    assert max(landing["error_m"] for landing in result["landings"]) < 0.08 and not result["left_fence"]
    assert result["most_drag_m"] < 0.05
    again = replayed(*result["recordings"])
    assert (again["max_difference_mps"], again["differing_ticks"], again["truncated"]) == (0, 0, False)
    assert again["duration_s"] > 30


@pytest.mark.parametrize("fault", ["basestation@cruise", pytest.param("link@cruise", marks=pytest.mark.long)])
def test_without_the_base_station_the_companion_stops_and_lands(tmp_path, fault):
    result = demo(tmp_path, "--fault", fault)
    (reaction,) = result["faults"]
    # With slack for a busy machine. The long tests, and those in simulated time, hold the stop to 0.3 s.
    assert reaction["stop_after_s"] < 0.5 and -0.2 < reaction["land_after_s"] - RIDE_THROUGH_S < 0.5
    assert len(result["landings"]) == 1 and result["hardest_contact_mps"] < 0.6
    again = replayed(*result["recordings"])
    assert (again["differing_ticks"], again["truncated"]) == (0, fault.startswith("basestation"))


@pytest.mark.long
def test_twenty_landings_with_four_battery_swaps_need_no_keyboard(tmp_path):
    result = demo(tmp_path, "--landings", 20, "--swap-every", 4)
    assert sum(landing["safe"] for landing in result["landings"]) == 20 and result["battery_swaps"] == 4


@pytest.mark.long
def test_a_short_soak_passes_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    soak = alight("soak", "--minutes", 0.7, "--json")
    assert soak.returncode == 0 and json.loads(soak.stdout)["landings"] and not list(tmp_path.glob("alight-*"))


@pytest.mark.long
def test_the_benchmarks_measure_every_row_and_fail_just_when_one_is_missed():
    bench = alight("bench", "--json")
    rows = json.loads(bench.stdout)["rows"]
    assert len(rows) > 10 and all(row["ours"] > 0 for row in rows)
    assert bench.returncode == any(row["met"] is False for row in rows)
