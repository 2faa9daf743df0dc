"""Configuration that cannot be meant is refused with its remedy, and edits keep the rest of a file."""

import tomllib

import pytest
import tomlkit
from hypothesis import given, settings
from hypothesis import strategies as st

from alight.errors import AlightError
from alight.rig import DEFAULT_RIG
from alight_tools.calibration.result import Calibration
from alight_tools.calibration.toml_edit import edited
from basestation.config import BaseStationConfig, CoreConfig
from companion.config import CompanionConfig
from full_disk import contents, disk_full_after


@pytest.fixture
def path(tmp_path):
    return tmp_path / "basestation.toml"


def loaded(path, text):
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return BaseStationConfig.load(path)


@pytest.mark.parametrize(
    "text, words",
    [
        ("fence.polygon_m = [[-300, -200], [300, -200], [300, 200], [-300, 200]]", "centimetres.* as -3"),
        ("fence.polygon_m = [[-100, -100], [100, -100], [100, 100], [-100, 100]]", "width of 282.* centimetres"),
        ("fence.height_m = 250", "centimetres, give it in metres, as 2.5"),
        ("fence.height_m = true", "height_m cannot be true or false"),
        ("rig.front.position_m = [15, 0, 17]", "centimetres.* as 0.17"),
        ("rig.cameras.belly.position_m = [150, 0, 170]", "belly.position_m: .*millimetres.* as 0.17"),
        ("rig.cameras.belly.position_m = [0, 0, -0.17]", "below the feet"),
        ("rig.foot_offset_m = [12, 8]", "centimetres.* as 0.12"),
        ("rig.front.delay_s = 20", "milliseconds, give it in seconds, as 0.02"),
        ("rig.front.masks = [[0.7, 0.1, 0.2, 0.3]]", r"width and height, write \[0.7, 0.1, 0.9, 0.4]"),
        ("rig.front.masks = [[10, 0, 40, 30]]", "not pixels"),
        ("rig.cameras.Belly.position_m = [0, 0, 0.1]", "rig.cameras.Belly: 'Belly' is not a camera's name"),
        ("rig.front.delay_s = 0\nrig.cameras.left.position_m = [0, 0.1, 0.1]", "naming it cameras.front"),
        ("[fence]\ntake_off_height_m = 1.0", "wrong table; move it to the top of the file"),
        ("[mocap]\nfoot_offset_m = 0.1", r"move it under \[rig]"),
        ("[rig]\nmasks = []", r"move it under \[rig.cameras.NAME]"),
        ("[fence]\nheight_m = 2,5", "line 2.* decimal point"),
        ("[fence]\nheight_m = 2.5 m", "number alone"),
        ("[link]\nhost = 192.168.1.2", "in quotes"),
        ("mode = “manual”", "straight quotes"),
        ("mocap.object = 'Müller'".encode("cp1252"), "mocap.object: .*save the file as UTF-8"),
        ("mode = 'manual'".encode("utf-16"), "Save it as UTF-8"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_what_cannot_be_meant_is_refused_with_the_likely_cause(path, text, words):
    with pytest.raises(AlightError, match=words):
        loaded(path, text)


def test_a_serial_with_a_leading_zero_is_told_to_take_quotes(path):
    path.write_text("[front]\nserial = 017322070251")
    with pytest.raises(AlightError, match=r"line 2.* in quotes"):
        CompanionConfig.load(path)


def test_a_large_hall_and_a_comment_in_an_older_encoding_open(path):
    text = "# für Müller\nfence.polygon_m = [[0, 0], [105, 0], [105, 68], [0, 68]]"
    assert loaded(path, text.encode("cp1252")).fence.corners.max() == 105


def test_any_line_ending_is_read(path):
    assert loaded(path, "# A note\rmode = 'manual'\r").mode == "manual"


def test_one_setting_of_the_usual_pair_leaves_the_others_at_their_defaults(path):
    cameras = loaded(path, "rig.front.delay_s = 0.02").rig.cameras
    assert cameras["front"] == DEFAULT_RIG.cameras["front"].model_copy(update={"delay_s": 0.02})
    assert cameras["back"] == DEFAULT_RIG.cameras["back"]


def test_a_recording_opens_with_the_mistakes_that_it_was_flown_with():
    front = {"position_m": [15, 0, 17], "masks": [[0.8, 0.1, 0.2, 0.3]]}
    config = CoreConfig.recorded({"rig": {"front": front}, "fence": {"polygon_m": [[0, 0], [600, 0], [0, 400]]}})
    assert config.rig.cameras["front"].position_m == (15, 0, 17)
    assert config.fence.corners.max() == 600


MOUNT = {"position_m": [0.12, 0.01, 0.2], "rotation_deg": [1.0, 2.0, 3.0], "delay_s": 0.02, "masks": [[0, 0, 0.1, 0.2]]}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "rig.foot_offset_m = 0.12\nmode = 'manual'\n\n[link]\nport = 6000",
        "rig = { foot_offset_m = 0.12 }\nmode = 'manual'",
        "rig = { front = { position_m = [0.1, 0, 0.1] } }",
        "[rig]\nfront.delay_s = 0.01\nfoot_offset_m = 0.12",
        "[rig.back]\nposition_m = [-0.2, 0, 0.1]\n[link]\nport = 6000\n[rig]\nfoot_offset_m = 0.12",
        "[rig.cameras.front]\nposition_m = [0.1, 0, 0.1]\n[rig.cameras.left]\nposition_m = [0, 0.1, 0.1]",
        "rig.cameras.front.position_m = [0.1, 0, 0.1]\nmode = 'manual'",
    ],
)
def test_a_calibration_changes_its_settings_and_nothing_else(path, text):
    original = f"# für Müller\n{text}".replace("\n", "\r\n").encode("cp1252")
    wanted = loaded(path, original).model_dump(mode="json")
    wanted["rig"]["cameras"]["front"] |= MOUNT
    wanted["fence"]["coasting_s"] = 0.7
    for change in ({"rig": {"cameras": {"front": MOUNT}}}, {"fence": {"coasting_s": 0.7}}):
        assert Calibration(settings=change).conclude(path, write=True)[0]["written"]
    assert BaseStationConfig.load(path).model_dump(mode="json") == wanted
    assert path.read_bytes().startswith("# für Müller\r\n".encode("cp1252"))
    assert len(contents(path.parent)) == 3
    assert original in contents(path.parent).values()


def test_a_calibration_on_a_full_disk_keeps_the_file_and_shows_the_result(path):
    loaded(path, "mode = 'manual'\n")
    with disk_full_after(20):
        _, words, passed = Calibration(settings={"fence": {"coasting_s": 0.7}}).conclude(path, write=True)
    assert not passed
    assert "Cannot write" in words and "coasting_s = 0.7" in words
    assert contents(path.parent) == {path.name: b"mode = 'manual'\n"}


VALUES = st.sampled_from([1, 2.5, "text", [1, 2], [{"u": 1, "v": {"w": 2}}], [{"u": 2}, {"u": 3}]])


def tables(depth):
    inner = st.dictionaries(st.sampled_from("ab"), tables(depth - 1), min_size=0) if depth else st.just({})
    leaves = st.dictionaries(st.sampled_from("xy"), VALUES, min_size=1)
    return st.builds(lambda inner, leaves: inner | leaves, inner, leaves)


def inline(value):
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {inline(each)}" for key, each in value.items()) + " }"
    return f"[{', '.join(map(inline, value))}]" if isinstance(value, list) else tomlkit.item(value).as_string()


def spell(table, random, sections, lines, header=(), dotted=()):
    """Each inner table at random: under a header, by dotted keys, or inline."""
    for key, value in table.items():
        form = random.choice(["header", "dotted", "inline"]) if isinstance(value, dict) else "inline"
        if form == "header":
            sections.append([f"[{'.'.join((*header, *dotted, key))}]"])
            spell(value, random, sections, sections[-1], (*header, *dotted, key))
        elif form == "dotted":
            spell(value, random, sections, lines, header, (*dotted, key))
        else:
            lines.append(f"{'.'.join((*dotted, key))} = {inline(value)}  # a note")


def merged(table, changes):
    return table | {k: merged(table.get(k, {}), v) if isinstance(v, dict) else v for k, v in changes.items()}


@settings(max_examples=25, derandomize=True, deadline=None)
@given(tables(3), tables(2), st.randoms(use_true_random=True))
def test_any_spelling_of_a_file_takes_any_change_and_keeps_its_comments(table, changes, random):
    top = []
    sections = []
    spell(table, random, sections, top)
    text = "\n".join(top + [line for section in sections for line in section])
    assert tomllib.loads(text) == table
    result = edited(text, changes)
    assert tomllib.loads(result) == merged(table, changes)
    assert result.count("# a note") == text.count("# a note")
