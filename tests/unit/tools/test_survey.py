"""Platforms are measured from a recorded flight, and written into a course."""

import json
import math

import numpy as np
import pytest
import shapely
from typer.testing import CliRunner

from alight.errors import AlightError
from alight.link.frames import pack
from alight.link.messages import Pose
from alight.rig import DEFAULT_RIG
from alight_tools.cli.courses import app
from alight_tools.sim.arena import course_arena
from alight_tools.sim.cameras import Camera
from alight_tools.survey.course_file import update_course
from alight_tools.survey.measure import measure_platforms
from basestation.course.plan import Course, Platform
from basestation.messages import Tick
from basestation.recording.format import VERSION, Header, Traffic
from basestation.recording.reader import Recording
from basestation.recording.writer import FlightWriter
from school import GROUNDED, LEVEL

ROOM = [
    Platform(name="1", position_m=(-1.21, 0.13)),
    Platform(name="2", position_m=(0.02, -0.07), size_m=(0.7, 0.45), height_m=0.3, heading_deg=25),
    Platform(name="3", position_m=(1.3, 0.1), size_m=(0.6, 0.6), height_m=0.2, round=True),
]


def fly_over(folder, platforms, seed=0, config=None):
    """Along x at 0.5 m/s, 1.4 m up."""
    rng = np.random.default_rng(seed)
    arena = course_arena(rng, Course(name="room", platforms=platforms, landings=[platforms[0].name]))
    cameras = {name: Camera(mount) for name, mount in DEFAULT_RIG.cameras.items()}
    writer = FlightWriter(folder, Header(format=VERSION, software="test", models=None, config=config or {}))
    for time in np.arange(0, 7.6, 0.1):
        position = np.array([0.5 * time - 1.9, 0, 1.4])
        frames = {
            name: pack(each.capture(arena, time, position, np.array(LEVEL, float), rng))
            for name, each in cameras.items()
        }
        pose = Pose(position=tuple(position), velocity=(0.5, 0, 0), attitude=LEVEL)
        output = GROUNDED.model_copy(update={"time": time, "armed": True, "pose": pose})
        writer.write(Tick(time=time, frames=frames), output, Traffic(packets=[]))
    writer.close()
    return writer.path


def outline_error_m(true, found):
    return shapely.Polygon(true.outline()).hausdorff_distance(shapely.Polygon(found.outline()))


@pytest.mark.long
def test_accuracy_in_random_rooms(tmp_path):
    """With -s, this prints the figures of docs/courses.md."""
    errors = []
    for seed in range(100, 110):
        rng, room = np.random.default_rng(seed), []
        for x in (-1.3, 0, 1.3):
            position, side, shape = (
                (x + rng.uniform(-0.1, 0.1), rng.uniform(-0.3, 0.3)),
                rng.uniform(0.4, 0.7),
                rng.integers(3),
            )
            size = side, rng.uniform(0.4, 0.7) if shape == 2 else side
            height_m, heading_deg = rng.uniform(0.08, 0.35), rng.uniform(-90, 90)
            room.append(
                Platform(
                    name=x,
                    position_m=position,
                    size_m=size,
                    round=bool(shape == 0),
                    height_m=height_m,
                    heading_deg=heading_deg,
                )
            )
        for true, found in zip(room, measure_platforms(Recording(fly_over(tmp_path, room, seed))), strict=True):
            assert true.round == found.round
            middle_m = math.dist(true.position_m, found.position_m)
            errors.append((middle_m, abs(true.height_m - found.height_m), outline_error_m(true, found)))
    print("middle, height and outline: mean", np.mean(errors, axis=0), "worst", np.max(errors, axis=0))
    assert (np.max(errors, axis=0) < (0.025, 0.01, 0.04)).all()


@pytest.fixture(scope="module")
def flight(tmp_path_factory):
    return fly_over(tmp_path_factory.mktemp("survey"), ROOM)


def survey(flight, course):
    return json.loads(
        CliRunner().invoke(app, [str(flight), "--course", str(course), "--json"], catch_exceptions=False).stdout
    )


def test_a_new_course_has_each_platform_where_it_stands(flight, tmp_path):
    path = tmp_path / "room.toml"
    assert survey(flight, path)["written"]
    course = Course.named(path)
    assert [task.target for task in course.tasks] == ["1", "2", "3"]
    for true, found in zip(ROOM, course.platforms, strict=True):
        assert math.dist(true.top, found.top) < 0.02 and outline_error_m(true, found) < 0.03
        assert true.round == found.round
    before = path.read_bytes()
    assert not survey(flight, path)["written"] and path.read_bytes() == before


INLINE = """# Ours
name = "Study"
platforms = [
    { name = "moved", position_m = [0.2, 0.1], round = true },  # the green one
    { name = "1", position_m = [0, 2.5] },
    { name = "same", position_m = [-1.2, 0.13] },
]
landings = ["moved"]  # for now
"""
TABLES = """# Ours
name = "Study"
landings = ["moved"]  # for now
[[platforms]]
name = "moved"  # the green one
position_m = [0.2, 0.1]
round = true
[[platforms]]
name = 1
position_m = [0, 2.5]
[[platforms]]
name = "same"
position_m = [-1.2, 0.13]
[questionnaires]
ours = [{ id = "fun", text = "It was fun." }]
"""


@pytest.mark.parametrize("text", [INLINE, TABLES, INLINE.replace("\n", "\r\n")])
def test_an_update_keeps_names_comments_and_what_was_not_seen(tmp_path, text):
    content = text.encode() + "# by Zoë\n".encode("cp1252")
    (path := tmp_path / "course.toml").write_bytes(content)
    update = update_course(path, ROOM)
    assert update.copy.read_bytes() == content
    changes = {platform.name: change for platform, change in update.platforms}
    assert changes == {"moved": "updated", "1": "not_seen", "same": "unchanged", "2": "new"}
    moved, unseen, same, new = Course.named(path).platforms
    assert [moved, new] == [ROOM[1].model_copy(update={"name": "moved"}), ROOM[2].model_copy(update={"name": "2"})]
    assert (unseen.position_m, same.position_m) == ((0, 2.5), (-1.2, 0.13))
    assert all(
        comment in path.read_text("cp1252") for comment in ("# by Zoë", "# Ours", "# the green one", "# for now")
    )


def test_a_course_that_was_designed_without_platforms_gets_them(tmp_path):
    (path := tmp_path / "course.toml").write_text('name = "Study"\n[[blocks]]\nname = "A"\nlandings = [3, 1]\n')
    update_course(path, ROOM)
    assert Course.named(path).platforms == ROOM


@pytest.mark.parametrize(
    "text, words", [("[mocap]\nsystem = 'udp'\n", "not a course"), ("platforms = [{ name = 'a' }]", "position_m")]
)
def test_another_kind_of_file_is_left_alone(flight, tmp_path, text, words):
    (path := tmp_path / "basestation.toml").write_text(text)
    with pytest.raises(AlightError, match=words):
        survey(flight, path)
    assert path.read_text() == text


def test_a_flight_without_motion_capture_is_not_surveyed(tmp_path):
    writer = FlightWriter(
        tmp_path, Header(format=VERSION, software="", models=None, config={"mocap": {"system": "none"}})
    )
    writer.close()
    with pytest.raises(AlightError, match="without motion capture"):
        measure_platforms(Recording(writer.path))
