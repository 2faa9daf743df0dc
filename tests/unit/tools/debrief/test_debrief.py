"""Replay, the viewer's playback and reports."""

import csv
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pygame
import pytest
from conftest import alight, complaint
from PIL import Image
from pymavlink import mavutil

from alight.errors import AlightError
from alight_tools.debrief.film import film
from alight_tools.debrief.playback import Playback
from alight_tools.debrief.report import report
from alight_tools.debrief.viewer import Viewer
from basestation.course import logbook
from basestation.messages import Phase, Tick
from basestation.recording.format import VERSION, Header, Traffic
from basestation.recording.reader import Recording
from basestation.recording.writer import FlightWriter
from school import GROUNDED
from studies import Page


@pytest.fixture
def first(flown):
    return Path(flown["recordings"][0])


def test_another_mode_shows_where_decisions_differ_and_a_folder_is_a_regression_check(first):
    finished = alight("replay", first.parent, "--mode", "manual", "--json")
    result = json.loads(finished.stdout)
    assert finished.returncode == 1 and len(result["flights"]) == 2 and "do not react" in result["note"]
    worst = max(result["flights"][0]["differences"], key=lambda stretch: stretch["max_difference_mps"])
    assert worst["max_difference_mps"] > 0.3 and "platform" in worst["flown"] and "stick" in worst["replayed"]


def test_another_configuration_and_a_tolerance(first, tmp_path):
    (config := tmp_path / "other.toml").write_text("[fence]\ndiameter_m = 5")
    tight, loose = (alight("replay", first, "--config", config, "--tolerance", limit) for limit in (0.05, 3))
    assert (
        (tight.returncode, loose.returncode) == (1, 0) and "Flown: " in tight.stdout and "do not react" in loose.stdout
    )


def test_pymavlink_opens_the_tlog(first, tmp_path):
    (empty := tmp_path / "empty.mcap").touch()
    finished = alight("replay", empty, first, "--tlog", tmp_path / "f.tlog", "--json")
    assert finished.returncode == 2 and "empty.mcap" in finished.stderr
    packets = json.loads(finished.stdout)["packets"]
    log = mavutil.mavlink_connection(str(tmp_path / "f.tlog"), dialect="ardupilotmega")
    messages = list(iter(log.recv_msg, None))
    assert len(messages) == packets > 2000 and abs(messages[-1]._timestamp - first.stat().st_mtime) < 5
    assert {"HEARTBEAT", "SET_POSITION_TARGET_LOCAL_NED", "ATTITUDE"} < {message.get_type() for message in messages}


def test_playback_shows_the_recorded_tick_however_it_gets_there(first):
    playback, outputs = Playback(Recording(first)), [output for _, output in Recording(first).steps()]
    for index in (700, 705, 30, len(outputs) - 1, 0, 600):
        playback.go_to(outputs[index].time)
        assert playback.scene.display.output == outputs[index]
    for forward, index in ((True, 601), (False, 600), (False, 599)):
        playback.step(forward)
        assert playback.scene.display.output == outputs[index]
    playback.go_to(playback.end)
    while playback.scene.display.output.phase is not Phase.SETTLE:
        playback.to_event(forward=False)
    assert playback.scene.terrain.below()[0] == "platform"  # the height map was built again


def test_the_viewer_draws_the_reconstruction_and_a_film_is_made(first, tmp_path):
    pygame.font.init()
    viewer, surface = Viewer(first, None), pygame.Surface((1280, 720))
    viewer.playback.go_to(next(event.time for event in viewer.playback.events if event.text == Phase.FLYING))
    viewer.draw(surface)
    assert pygame.surfarray.array3d(surface)[810:925, 140:360, 1].max() > 200  # safe to land, under the drone
    assert alight("replay", first, "--film", tmp_path / "f.gif").returncode == 0
    assert Image.open(tmp_path / "f.gif").n_frames > 30


def test_a_report_agrees_with_the_truth_and_keeps_names_as_text(flown, first, tmp_path):
    finished = alight("report", first.parent, "--out", tmp_path / "r.html", "--csv", tmp_path / "r.csv", "--json")
    for ours, truth in zip(json.loads(finished.stdout)["landings"], flown["landings"], strict=True):
        assert ours["safe"] and ours["error_m"] == pytest.approx(truth["error_m"], abs=0.003)
        assert ours["down_mps"] == pytest.approx(truth["down_mps"], abs=0.08) and 1 < ours["path_ratio"] < 2
    page = Page((tmp_path / "r.html").read_text("utf-8"))
    assert "=<b>Zoë</b>" in page.text and "b" not in page.tags and "Longest pose gap" in page.text
    assert len(page.sources) == 4 and all(source.startswith("data:image/png") for source in page.sources)
    with (tmp_path / "r.csv").open(encoding="utf-8-sig") as file:
        assert [row["pilot"] for row in csv.DictReader(file)] == ["'=<b>Zoë</b>"] * 2


def test_a_cut_file_is_reported_and_a_voided_one_left_out(flown, first, tmp_path):
    (tmp_path / "cut.mcap").write_bytes(first.read_bytes()[: first.stat().st_size * 3 // 4])
    whole = Path(shutil.copy(flown["recordings"][1], tmp_path))
    logbook.append(tmp_path, list(logbook.read(first.parent).values())[1].model_copy(update={"voided": True}))
    result = report([tmp_path / "cut.mcap", whole], tmp_path / "r.html", None)
    assert [row["voided"] for row in result["landings"]] == [True] and not result["courses"][0]["conditions"]
    assert "ended in a cut" in result["notes"][0] and "no tracked touchdown" in result["notes"][1]


def test_bad_files_get_one_line_and_no_recording_is_overwritten(first, tmp_path):
    (tmp_path / "empty.mcap").touch()
    assert "is empty" in complaint("report", tmp_path, "--out", tmp_path / "r.html")
    finished = alight("report", tmp_path, first, "--out", tmp_path / "r.html", "--json")
    assert (
        finished.returncode == 2 and "is empty" in finished.stderr and len(json.loads(finished.stdout)["landings"]) == 1
    )
    assert "never written" in complaint("replay", first, "--tlog", first)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
@pytest.mark.long
def test_a_browser_draws_the_page(first, tmp_path):
    report([first], tmp_path / "r.html", None)
    quiet = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-sync"
    options = [*quiet.split(), "--disable-component-update", f"--user-data-dir={tmp_path / 'profile'}"]
    options += ["--no-sandbox"] * (Path("/proc/self").stat().st_uid == 0)
    subprocess.run(
        ["chromium", *options, "--window-size=1250,1800", f"--screenshot={tmp_path / 'r.png'}", tmp_path / "r.html"],
        check=True,
    )
    pixels = np.array(Image.open(tmp_path / "r.png").convert("RGB"), int)
    assert (pixels[..., 2] - pixels[..., 0] > 80).sum() > 300  # the plots' blue, which the page's policy must admit


@pytest.mark.parametrize("name", ["f.png", "f.GIF"])
def test_a_film_replaces_only_an_earlier_film(tmp_path, name):
    writer = FlightWriter(tmp_path, Header(format=VERSION, software="test", models=None, config={}))
    writer.write(Tick(time=0), GROUNDED, Traffic(packets=[]))
    writer.close()
    for _ in range(2):
        film(writer.path, tmp_path / name)
    Image.new("RGB", (9, 9)).save(tmp_path / name)
    with pytest.raises(AlightError, match="not a picture of the cockpit"):
        film(writer.path, tmp_path / name)
