import shutil
from pathlib import Path

import pytest

from alight.errors import AlightError
from alight_tools.replay import replay
from basestation.assistant.models import SHIPPED, Models
from basestation.config import CoreConfig
from basestation.core import Core
from basestation.messages import Phase, Tick
from basestation.recording.format import VERSION, Header, Traffic
from basestation.recording.reader import Recording
from basestation.recording.recorder import Recorder
from basestation.recording.writer import FlightWriter
from conftest import eventually

FORMAT_1 = Path(__file__).with_name("format-1.mcap")
HEADER = Header(format=VERSION, software="test", models=None, config={"policy": "classical"})


def steps(armed_between, seconds):
    core = Core(CoreConfig(policy="classical"), None)
    for n in range(seconds * 10):
        tick = Tick(time=n / 10)
        armed = any(start <= tick.time < end for start, end in armed_between)
        yield tick, core.step(tick).model_copy(update={"armed": armed}), Traffic(packets=[])


def test_a_recording_of_format_1_still_opens_and_replays():
    phases = [output.phase for _, output in Recording(FORMAT_1).steps()]
    assert {Phase.COUNTDOWN, Phase.FLYING, Phase.SETTLE} < set(phases)
    assert replay(FORMAT_1, SHIPPED)["ticks"] == len(phases)


def test_each_flight_gets_a_file_from_before_arming_until_after_disarming(tmp_path):
    with Recorder(tmp_path, HEADER, Models()) as recorder:
        for step in steps([(20, 25), (30, 32)], 40):
            recorder.add(step)
    times = [[tick.time for tick, _ in Recording(path).steps()] for path in sorted(tmp_path.glob("*.mcap"))]
    assert [(each[0], each[-1]) for each in times] == [
        pytest.approx((9.4, 26), abs=0.11),
        pytest.approx((25, 33), abs=0.11),
    ]
    assert Models(tmp_path / "models" / Models().version).version == Models().version


def test_a_disk_that_fails_is_reported_and_stops_nothing(tmp_path):
    (tmp_path / "file").touch()
    with Recorder(tmp_path / "file" / "flights", HEADER, None) as recorder:
        for step in steps([(0, 1)], 2):
            recorder.add(step)
        assert eventually(lambda: recorder.problem) == "Not a directory"


@pytest.mark.parametrize("padding", [0, 5000])
def test_a_cut_file_gives_everything_up_to_the_cut(tmp_path, padding):
    content, counts = FORMAT_1.read_bytes(), []
    for share in (0.3, 0.6, 0.9):
        (tmp_path / "cut.mcap").write_bytes(content[: int(len(content) * share)] + bytes(padding))
        recording = Recording(tmp_path / "cut.mcap")
        counts.append(sum(1 for _ in recording.steps()))
        assert recording.truncated
    assert 0 < counts[0] < counts[1] < counts[2]


def test_damage_and_newer_formats_are_named(tmp_path):
    damaged = Path(shutil.copy(FORMAT_1, tmp_path))
    content = bytearray(damaged.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 50] = bytes(range(50))
    damaged.write_bytes(content)
    with pytest.raises(AlightError, match="damaged"):
        replay(damaged, SHIPPED)
    writer = FlightWriter(tmp_path, HEADER.model_copy(update={"format": VERSION + 1}))
    writer.close()
    with pytest.raises(AlightError, match="Upgrade"):
        replay(writer.path)
