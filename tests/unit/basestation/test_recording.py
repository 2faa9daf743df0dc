import contextlib
import itertools
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import simplejpeg
from conftest import eventually
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader
from mcap.writer import Writer
from mcap_protobuf.decoder import DecoderFactory
from PIL import Image

from alight.camera import CameraFrame, Intrinsics
from alight.errors import AlightError
from alight.link.frames import pack
from alight_tools.debrief.replay import Changes, replay
from basestation import Reason
from basestation.assistant.models import SHIPPED, Models
from basestation.messages import Output, Phase
from basestation.recording.container import MAX_CHUNK_BYTES
from basestation.recording.format import VERSION, Traffic
from basestation.recording.reader import Recording
from basestation.recording.recorder import Recorder
from basestation.recording.writer import FlightWriter
from recorded_steps import FORMAT_1, HEADER, steps

FORMAT_1_TICKS, LENS = 1022, Intrinsics(70, 70, 70, 40)


def test_a_recording_of_format_1_still_opens_and_replays():
    phases = [output.phase for _, output in Recording(FORMAT_1).steps()]
    assert {Phase.COUNTDOWN, Phase.FLYING, Phase.SETTLE} < set(phases)
    assert replay(FORMAT_1, Changes(SHIPPED))["ticks"] == len(phases) == FORMAT_1_TICKS


def test_each_flight_gets_a_file_from_before_arming_until_after_disarming(tmp_path):
    with Recorder(tmp_path, HEADER) as recorder:
        for step in steps([(20, 25), (30, 32)], 40, Models()):
            recorder.add(step)
    times = [[tick.time for tick, _ in Recording(path).steps()] for path in sorted(tmp_path.glob("*.mcap"))]
    assert [(each[0], each[-1]) for each in times] == [
        pytest.approx((9.4, 26), abs=0.11),
        pytest.approx((25, 33), abs=0.11),
    ]
    assert Models(tmp_path / "models" / Models().version).version == Models().version


def test_a_flight_is_kept_even_if_its_models_cannot_be(tmp_path):
    (tmp_path / "models").touch()
    with Recorder(tmp_path, HEADER) as recorder:
        for step in steps([(1, 2)], 3, Models()):
            recorder.add(step)
    assert recorder.problem and sum(1 for _ in Recording(next(tmp_path.glob("*.mcap"))).steps()) == 30


def test_a_stall_that_spans_arming_still_reports_what_it_lost(tmp_path):
    recorder = Recorder(tmp_path, HEADER)
    for step in steps([(1, 300)], 260):  # before its thread runs
        recorder.add(step)
    with recorder:
        pass
    assert "part of the flight is lost" in recorder.problem


def test_a_disk_that_fails_is_reported_and_stops_nothing(tmp_path):
    (tmp_path / "file").touch()
    with Recorder(tmp_path / "file" / "flights", HEADER) as recorder:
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
        replay(damaged, Changes(SHIPPED))
    writer = FlightWriter(tmp_path, HEADER.model_copy(update={"format": VERSION + 1}))
    writer.close()
    with pytest.raises(AlightError, match="Upgrade"):
        replay(writer.path)


def test_oversized_content_is_refused_before_it_is_unpacked(tmp_path):
    with (tmp_path / "big.mcap").open("wb") as file:
        writer = Writer(file, chunk_size=1 << 30)
        writer.start()
        writer.add_metadata("alight", {"header": HEADER.model_dump_json()})
        writer.add_message(writer.register_channel("/core/input", "json", 0), 0, bytes(MAX_CHUNK_BYTES + 1), 0)
        writer.finish()
    with pytest.raises(AlightError, match="never writes"):
        replay(tmp_path / "big.mcap")


@given(st.integers(0, FORMAT_1.stat().st_size - 1), st.binary(min_size=1, max_size=9))
def test_any_damage_is_named_or_harmless(tmp_path_factory, at, junk):
    content, path = bytearray(FORMAT_1.read_bytes()), tmp_path_factory.getbasetemp() / "damaged.mcap"
    content[at : at + len(junk)] = junk
    path.write_bytes(content)
    with contextlib.suppress(AlightError):
        assert sum(1 for _ in Recording(path).messages(Output)) == FORMAT_1_TICKS


def test_foxglove_is_given_its_own_schemas_and_plain_json_ones(flown):
    def plain(schema):
        assert set(schema) <= {"type", "properties", "items"} and schema.get("items", {}).get("type") != "array"
        return all(
            map(
                plain,
                schema["properties"].values() if schema["type"] == "object" else filter(None, [schema.get("items")]),
            )
        )

    with Path(flown["recordings"][0]).open("rb") as file:
        reader = make_reader(file, decoder_factories=[DecoderFactory()])
        schemas = reader.get_summary().schemas.values()
        assert all(plain(json.loads(schema.data)) for schema in schemas if schema.encoding == "jsonschema")
        topics = ["/pose", "/tf", "/target", "/front/color", "/back/depth", "/back/depth_lens"]
        last = {channel.topic: (schema.name, view) for schema, channel, _, view in reader.iter_decoded_messages(topics)}
    kinds = ["PoseInFrame", "FrameTransform", "PoseInFrame", "CompressedImage", "RawImage", "CameraCalibration"]
    assert [last[topic][0] for topic in topics] == [f"foxglove.{kind}" for kind in kinds]
    assert last["/pose"][1].pose.position.z == pytest.approx(0.12, abs=0.01)
    assert simplejpeg.decode_jpeg(last["/front/color"][1].data).shape == (80, 141, 3)
    assert np.median(np.frombuffer(last["/back/depth"][1].data, "<u2")) == pytest.approx(170, abs=5)


def test_real_frames_take_under_80_mb_a_minute(data, flown, tmp_path):
    def real(number, shift):
        """No two alike, or they would compress away."""
        depth, color = (
            np.array(Image.open(data / f"realsense/boxes/{kind}_00000{number}.png")) for kind in ("depth", "color")
        )
        return pack(
            CameraFrame(
                0,
                depth[shift::6, shift::4][:79, :142].astype("u2"),
                color[shift::6, shift::4, :3][:79, :142],
                LENS,
                LENS,
            )
        )

    frames = itertools.cycle([real(number, shift) for shift in range(12) for number in (0, 2, 4, 5)])
    writer, times = FlightWriter(tmp_path, HEADER), []
    for n, (tick, output) in enumerate(Recording(Path(flown["recordings"][1])).steps()):
        pair = {side: next(frames) for side in ("front", "back") if n % 5 < 3}
        writer.write(
            tick.model_copy(update={"frames": pair}), output, Traffic(packets=[(tick.time, os.urandom(40))] * 5)
        )
        times.append(tick.time)
    writer.close()
    print(rate := writer.path.stat().st_size / 1e6 / (len(times) / 3000))
    assert 20 < rate < 80


def test_phases_and_reasons_are_stored_as_codes_and_format_1_s_words_still_open():
    outputs = [output for _, output in Recording(FORMAT_1).steps() if output.assistance]
    landing = next(output for output in outputs if output.assistance.reason is Reason.LANDING)
    stored = json.loads(landing.model_dump_json())
    assert (stored["phase"], stored["assistance"]["reason"]) == ("flying", "landing")
    assert type(landing).model_validate_json(json.dumps(stored)) == landing
