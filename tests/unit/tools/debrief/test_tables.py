"""Finding recordings, and giving them as arrays and as CSV."""

import csv
import json
import os
import re
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import alight
from hypothesis import given, settings
from hypothesis import strategies as st

from alight.errors import AlightError
from alight_tools.debrief import tables as tables_module
from alight_tools.debrief.columns import ANSWER, LANDING, TICK
from alight_tools.debrief.export import export
from alight_tools.debrief.files import find_recordings
from alight_tools.debrief.flight import read_flight
from alight_tools.debrief.tables import read_tables, vectors
from alight_tools.debrief.tlog import export_tlog
from basestation.course import logbook
from basestation.course.messages import Entry
from basestation.messages import Output
from basestation.recording.reader import Recording
from full_disk import disk_full_after
from places import ROOT, STORED
from studies import FAR, answer, record

FORMAT_1 = STORED / "format-1.mcap"
DOCS = ROOT / "docs" / "recordings.md"


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def log(folder, path, **changes):
    flight = read_flight(path)
    logbook.append(folder, Entry(**dict(flight.briefing) | {"score": flight.score} | changes))


def test_every_column_of_a_tick_holds_what_was_recorded():
    outputs = list(Recording(FORMAT_1).messages(Output))
    ticks = read_tables(FORMAT_1).ticks
    output, tick = outputs[800], ticks[800:801]
    helping = output.assistance
    expected = {
        "{}_m": output.pose.position,
        "velocity_{}_mps": output.pose.velocity,
        "attitude_{}": output.pose.attitude[:3],
        "stick_{}_mps": output.stick,
        "command_{}_mps": output.command.velocity,
        "assisted_{}_mps": helping.velocity,
        **{f"{name}_{{}}_mps": getattr(helping, name) for name in ("action", "blended", "guarded")},
        **{f"{name}_{{}}_m": getattr(helping, name) for name in ("goal", "target")},
    }
    assert {pattern: tuple(vectors(tick, pattern)[0]) for pattern in expected} == expected
    assert tick[["time_s", "confidence", "phase", "mode", "reason"]].tolist() == [
        (output.time - outputs[0].time, helping.confidence, "flying", "assist", "landing")
    ]
    assert len(ticks) == len(outputs) and np.isnan(ticks["goal_x_m"][0]) and not ticks["armed"][0]


def test_the_export_is_the_arrays_and_keeps_names_as_text(tmp_path):
    record(tmp_path, pilot='=1+1,"Zoë"', name="@a\nb.mcap", number=3, seed=2**32 - 1)
    answer(tmp_path, '=1+1,"zoë"', "tlx", [5, None, 0, 0, 0, 0])
    finished = alight("export", tmp_path, FORMAT_1, "--out", tmp_path / "out", "--json")
    tables = read_tables([tmp_path, FORMAT_1])
    assert finished.returncode == 0 and json.loads(finished.stdout)["ticks"] == len(tables.ticks)
    for name in ("ticks", "landings", "answers"):
        table, rows = getattr(tables, name), rows_of(tmp_path / "out" / f"{name}.csv")
        assert tuple(rows[0]) == table.dtype.names
        for column in table.dtype.names:
            cells = [row[column] for row in rows]
            if table.dtype[column].hasobject:
                assert [cell.removeprefix("'") for cell in cells] == list(table[column])
                assert not any(cell.startswith(("=", "@")) for cell in cells)
            else:
                numbers = [float({"": "nan", "True": 1, "False": 0}.get(cell, cell)) for cell in cells]
                np.testing.assert_allclose(numbers, table[column].astype(float), rtol=0, atol=1e-6)
    ours = next(row for row in rows_of(tmp_path / "out" / "landings.csv") if row["course"] == "study")
    assert (ours["pilot"], ours["safe"], ours["number"]) == ('\'=1+1,"Zoë"', "True", "3")
    assert tables.ticks_of(int(ours["flight"]))["x_m"][-2] == pytest.approx(1.4)


def test_the_docs_name_every_column_and_their_example_runs(tmp_path, monkeypatch, capsys):
    text = DOCS.read_text("utf-8")
    for name in (*TICK.names, *LANDING.names, *ANSWER.names):
        assert f"`{name}`" in text or f"`{re.sub('_[xyzw](?=_|$)', '_*', name)}`" in text
    record(tmp_path / "recordings")
    monkeypatch.chdir(tmp_path)
    exec(re.search("```python\n(.*?)```", text, re.DOTALL)[1], {})
    assert "Ana far" in capsys.readouterr().out


def test_ticks_are_handed_over_in_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(tables_module, "_BLOCK_TICKS", 4)
    blocks = []
    tables_module.read_in_blocks(record(tmp_path), blocks.append)
    assert [len(block) for block in blocks] == [4, 4, 0]


def test_a_damaged_flight_leaves_no_rows_and_a_full_disk_no_files(tmp_path):
    content = bytearray(FORMAT_1.read_bytes())
    content[len(content) * 3 // 4] ^= 1
    (tmp_path / "damaged.mcap").write_bytes(content)
    record(tmp_path)
    result = export(tmp_path, out := tmp_path / "out")
    assert "damaged.mcap is damaged" in result["refused"][0] and len(rows_of(out / "ticks.csv")) == result["ticks"] == 8
    assert export_tlog(find_recordings(tmp_path), tmp_path / "f.tlog")["packets"] == 0
    assert not (tmp_path / "f.tlog").read_bytes()
    before = {path: path.read_bytes() for path in out.iterdir()}
    with disk_full_after(5000), pytest.raises(AlightError, match="No file was changed"):
        export(FORMAT_1, out)
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_a_users_own_files_are_never_replaced(tmp_path):
    (tmp_path / "landings.csv").write_text("mine")
    (tmp_path / "flight.tlog").write_text("a ground station's")
    with pytest.raises(AlightError, match="not a table of landings"):
        export(FORMAT_1, tmp_path)
    with pytest.raises(AlightError, match="never replaces"):
        export_tlog(find_recordings(FORMAT_1), tmp_path / "flight.tlog")
    assert sorted(path.read_text() for path in tmp_path.iterdir()) == ["a ground station's", "mine"]


def test_each_flight_is_found_once_and_what_is_passed_over_is_named(tmp_path):
    first, capitals, deep = record(tmp_path), record(tmp_path, name="B.MCAP"), record(tmp_path / "day 2")
    shutil.copy(first, tmp_path / "1 - Copy.mcap")
    (tmp_path / "0.mcap").write_bytes(first.read_bytes()[:-100] + b"spoiled" + first.read_bytes()[-93:])
    (tmp_path / "._B.MCAP").write_text("macOS")
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe.mcap")
    unwanted = [record(tmp_path / name) for name in (".Trash-1000/files", "$RECYCLE.BIN/S-1", "Voided")]
    found = find_recordings([tmp_path, first])
    assert found.paths == [first, capitals, deep] and "not a plain file" in found.refused[0]
    said = " ".join(found.left_out)
    assert all(name in said for name in ("1 - Copy.mcap", "0.mcap", ".Trash-1000", "$RECYCLE.BIN", "Voided", "loop"))
    assert find_recordings(tmp_path / "Voided").paths == unwanted[2:]


def test_a_flight_in_a_subfolder_keeps_its_logbook_and_a_pilot_has_one_name(tmp_path):
    log(tmp_path, record(tmp_path / "bad", pilot="Ana"), voided=True)
    log(tmp_path, record(tmp_path / "bad", pilot="ana", name="moved.mcap"))
    for place in (tmp_path, tmp_path / "bad"):
        tables = read_tables(place)
        assert tables.landings[["pilot", "voided"]].tolist() == [("Ana", True), ("Ana", False)]
        assert "'Ana' and 'ana' count as one" in tables.notes[0]
        assert "moved to a subfolder" in tables.notes[1] and "(moved.mcap)" in tables.notes[1]


def test_what_the_logbook_says_otherwise_is_told(tmp_path):
    log(tmp_path, record(tmp_path, number=1), pilot="Bo")
    log(tmp_path, record(tmp_path, number=1))
    log(tmp_path, gone := record(tmp_path))
    gone.unlink()
    with (tmp_path / logbook.NAME).open("a") as file:
        file.write('\n{"id": "fli')
    said = " ".join(read_tables(tmp_path).notes)
    told = "is spoiled at line 5", "2 of 2 flights share a pilot", "1 of 2 flights differ", "not among these flights: 1"
    assert all(words in said for words in told)


def figures(path):
    tables = read_tables(path)
    return repr((tables.ticks.tolist(), tables.landings.tolist(), tables.notes))


def messages(path):
    recording = Recording(path)
    return recording.header, list(recording.messages(Output)), recording.truncated


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    path = record(tmp_path_factory.mktemp("small"), FAR.top, number=1)
    return SimpleNamespace(
        path=path, content=path.read_bytes(), read={read: read(path) for read in (figures, messages)}
    )


def check_a_flip(small, read, at, bit):
    content = bytearray(small.content)
    content[at] ^= 1 << bit
    small.path.write_bytes(content)
    try:
        assert read(small.path) == small.read[read]
    except AlightError as error:
        assert "damaged" in str(error)


@settings(max_examples=150)
@given(st.randoms(use_true_random=True))  # seeded, and spread evenly over the file
def test_a_flipped_bit_gives_the_same_figures_or_a_message(small, random):
    check_a_flip(small, figures, random.randrange(len(small.content)), random.randrange(8))


@pytest.mark.long
def test_every_byte_of_a_recording_is_guarded(small):
    for at in range(len(small.content)):
        check_a_flip(small, messages, at, at % 8)


@pytest.mark.parametrize("cut", [False, True])
def test_a_chunk_cannot_vanish_from_format_1_or_from_a_cut_file(tmp_path, cut):
    """Neither has a checksum over the record types."""
    recording = Recording(FORMAT_1)
    second_chunk = sorted({recording.offset for _ in recording.messages(Output)})[1]
    for bit in range(8):
        content = bytearray(FORMAT_1.read_bytes()[: -50_000 if cut else None])
        content[second_chunk] ^= 1 << bit
        (tmp_path / "f.mcap").write_bytes(content)
        with pytest.raises(AlightError, match="damaged"):
            read_tables(tmp_path)


def test_the_header_of_format_1_is_checked_against_itself_and_its_logbook(tmp_path):
    content, path = FORMAT_1.read_bytes(), tmp_path / "f.mcap"
    assert "no checksum" in read_tables(FORMAT_1).notes[0]
    log(tmp_path, FORMAT_1)
    path.write_bytes(content)
    assert not read_tables(tmp_path).notes
    path.write_bytes(content.replace(b'"pilot":"simulated"', b'"pilot":"simulatee"'))
    assert "differ from their logbook" in read_tables(tmp_path).notes[0]
    path.write_bytes(content.replace(b'"position_m":[-1.4,', b'"position_m":[-1.6,', 1))
    with pytest.raises(AlightError, match="damaged header"):
        read_tables(tmp_path)
