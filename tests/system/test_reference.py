"""A stored flight, run through today's core and today's models."""

import csv

import numpy as np
import pygame
import pytest
from scipy import ndimage

import reference
from alight.errors import AlightError
from alight.rig import CameraMount, Rig
from alight_tools.debrief.choices import StartDown, score_choices
from alight_tools.debrief.viewer import Viewer
from basestation.assistant.models import SHIPPED
from basestation.cockpit.canvas import PANEL
from basestation.messages import Phase
from basestation.recording.format import VERSION, Traffic
from basestation.recording.reader import Recording
from basestation.recording.writer import FlightWriter
from school import hop
from studies import record

TOLERANCE_MPS = 0.01  # another processor rounds differently


def test_the_commands_are_those_of_the_reference(policy):
    with reference.COMMANDS.open(newline="") as file:
        expected = np.array([row for row in csv.reader(file) if row[0] == policy])
    now = np.array(list(reference.commands(policy)))
    remedy = "If this change is meant, run `python tests/support/reference.py`, and give the reason in the commit."
    assert now[:, :4].tolist() == expected[:, :4].tolist(), remedy
    np.testing.assert_allclose(
        now[:, 4:].astype(float), expected[:, 4:].astype(float), 0, TOLERANCE_MPS, err_msg=remedy
    )


def writer_for(folder, **changes):
    return FlightWriter(folder, Recording(reference.FLIGHT).header.model_copy(update={"format": VERSION} | changes))


def test_models_are_scored_on_their_own_choice_by_pilot(tmp_path):
    """Ana was asked for platform 5, and named it with the direction pad, but flew to 8 as the reference's pilot did."""
    recording = Recording(reference.FLIGHT)
    briefing = recording.header.briefing
    anas = briefing.model_copy(update={"id": "b", "pilot": "Ana", "target": briefing.platforms[4]})
    writer = writer_for(tmp_path, briefing=anas)
    for tick, output in recording.steps():
        pressed = output.phase is Phase.FLYING and output.pose.position[0] > 0.75 and not output.stick[2]
        pad = tick.pad.model_copy(update={"choose_toward": pressed})
        writer.write(tick.model_copy(update={"pad": pad}), output, Traffic(packets=[]))
    writer.close()
    record(tmp_path, id="void")
    record(tmp_path, target=None, replaces=["void"])
    record(tmp_path)
    result, words = score_choices([reference.FLIGHT, tmp_path], SHIPPED)
    assert (result["flights"], result["right_platform"], result["wrong_platform"]) == (2, 0.5, 0.5)
    assert {pilot: each["right_platform"] for pilot, each in result["pilots"].items()} == {"Ana": 0, "simulated": 1}
    assert all(why in words for why in ("were voided", "had no target", "not brought down", "favours those models"))


def test_flights_with_no_course_cannot_be_scored(tmp_path):
    record(tmp_path, target=None)
    with pytest.raises(AlightError, match="had no target"):
        score_choices(tmp_path, None, "classical")


@pytest.mark.parametrize(
    ("sticks", "expected"),
    [
        (
            [(0, 0, -0.1), (0.9, 0, -0.5), (0.9, 0, 0), (0.2, 0, -0.5), (0, 0, -0.5)],
            3,
        ),  # a tremble and a dip come first
        ([(0, 0, 0), (0, 0, -0.1), (0, 0, -0.1)], 1),  # never firmly
        ([(0.5, 0, 0), (0, 0, 0.5)], None),
    ],
)
def test_the_moment_at_which_a_pilot_starts_down(sticks, expected):
    start_down = StartDown()
    for number, (stick, output) in enumerate(zip(sticks, hop((1, 0, 0)), strict=False)):
        start_down.add(number, output.model_copy(update={"time": number, "stick": stick}))
    assert (start_down.output and start_down.output.time) == expected


def draw_with_cameras(folder, count):
    """The viewer's picture of a short stretch of the flight, as if this many cameras had seen it."""
    places = {"nose": (0.15, 0.0), "tail": (-0.15, 0.0), "left": (0.1, 0.1), "right-hand-side": (-0.1, -0.1)}
    mounts = {name: CameraMount(position_m=(*place, 0.17)) for name, place in list(places.items())[:count]}
    writer = writer_for(folder, config={"rig": Rig(cameras=mounts).model_dump()})
    flying = (step for step in Recording(reference.FLIGHT).steps() if step[1].phase is Phase.FLYING)
    for _, (tick, output) in zip(range(15), flying, strict=False):
        frames = {
            name: tick.frames["front" if m.position_m[0] > 0 else "back"] for name, m in mounts.items() if tick.frames
        }
        writer.write(tick.model_copy(update={"frames": frames}), output, Traffic(packets=[]))
    writer.close()
    pygame.font.init()
    viewer, surface = Viewer(writer.path, SHIPPED), pygame.Surface((1280, 720))
    viewer.playback.go_to(viewer.playback.end)
    viewer.draw(surface)
    return surface


@pytest.mark.parametrize("count", [1, 3, 4])
def test_the_viewer_shows_each_camera(tmp_path, count):
    colours = pygame.surfarray.array3d(draw_with_cameras(tmp_path, count))[408:539, 130:366]
    _, patches = ndimage.label(ndimage.binary_opening((colours != PANEL).any(axis=2), np.ones((20, 20))))
    assert patches == count
