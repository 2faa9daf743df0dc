"""`alight init`, and the folders that the simulator writes."""

import itertools
import math

import pytest
from conftest import alight, complaint
from hypothesis import given, settings
from hypothesis import strategies as st

from alight.errors import AlightError
from alight.rig import DEFAULT_RIG
from alight_tools.live.room import Room
from alight_tools.rig_file import load_rig
from alight_tools.setup.init import init
from basestation.config import BaseStationConfig
from companion.config import CompanionConfig
from full_disk import disk_full_after

NAMES = st.lists(st.sampled_from(["front", "back", "left", "right", "down", "nose-2"]), max_size=4, unique=True)


def loaded(folder):
    return CompanionConfig.load(folder / "companion.toml"), BaseStationConfig.load(folder / "basestation.toml")


@settings(max_examples=20)
@given(st.sampled_from(["mocap", "flow", "gps"]), NAMES)
def test_both_files_agree_on_the_source_and_the_cameras(tmp_path_factory, position, names):
    folder = tmp_path_factory.mktemp("site")
    init(folder, position=position, origin="-37.91, 145.13" if position == "flow" else None, cameras=names)
    drone, ground = loaded(folder)
    assert drone.autopilot.position == position and (ground.mocap.system == "none") == (position != "mocap")
    assert list(drone.cameras) == list(ground.rig.cameras) == (names or ["front", "back"])
    places = [mount.position_m for mount in ground.rig.mounts]
    assert all(math.dist(*pair) > 0.2 for pair in itertools.combinations(places, 2))
    assert "fence" in ground.unconfirmed

    room = Room(tmp_path_factory.mktemp("room"), position=position, rig=load_rig(folder / "basestation.toml"))
    assert (room.position, room.basestation.rig, room.basestation.unconfirmed) == (position, ground.rig, [])


def test_cameras_stand_where_their_names_say_and_one_is_in_the_middle(tmp_path):
    init(tmp_path / "pair", cameras=["back", "front"])
    assert loaded(tmp_path / "pair")[1].rig.cameras == DEFAULT_RIG.cameras
    finished = alight("init", tmp_path / "one", "--position=flow", "--origin=-37.91,145.13", "--camera=down")
    drone, ground = loaded(tmp_path / "one")
    assert finished.returncode == 0 and ground.rig.cameras["down"].position_m == (0, 0, 0.17)
    assert (drone.autopilot.origin.latitude_deg, drone.autopilot.origin.longitude_deg) == (-37.91, 145.13)


@pytest.mark.parametrize(
    "options, words",
    [
        ({"position": "flow"}, "--origin="),
        ({"position": "flow", "origin": "48,1,11,6"}, "decimal points"),
        ({"position": "flow", "origin": "145.13,-37.91"}, "latitude_deg"),
        ({"position": "flow", "origin": "nan,0"}, "latitude_deg"),
        ({"position": "gps", "origin": "1,2"}, "only with --position flow"),
        ({"cameras": ["a", "a"]}, "another name"),
        ({"cameras": list("abcde")}, "up to 4"),
        ({"cameras": ['a]\nserial = "1"']}, "a camera's name"),
    ],
)
def test_what_cannot_be_meant_is_refused_and_nothing_is_written(tmp_path, options, words):
    with pytest.raises(AlightError, match=words):
        init(tmp_path / "site", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("write", [init, Room])
@pytest.mark.parametrize("size", [0, 100])
def test_a_full_disk_leaves_nothing_and_the_next_try_works(tmp_path, write, size):
    with disk_full_after(size), pytest.raises(AlightError, match="free space"):
        write(tmp_path / "lab/site")
    assert not list(tmp_path.iterdir())
    write(tmp_path / "lab/site")
    assert loaded(tmp_path / "lab/site")


def test_the_simulator_does_not_ignore_a_source_that_its_folder_lacks(room):
    assert "another --position" in complaint("sim", room.companion_path.parent, "--position", "gps")
