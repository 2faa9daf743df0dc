"""The one path by which outputs and edits are written."""

import os

import pytest
from matplotlib.figure import Figure

from alight.errors import AlightError
from alight.files import ANY_CONTENT, Purpose, replacing, write_file, writing
from alight_tools.output import save_figure, write_results
from full_disk import contents, disk_full_after

PAGE = Purpose("a page", rb"^<page>")
TABLE = Purpose("a table", rb"^a,b\n")
LOG = Purpose("a log")


def test_an_output_replaces_only_an_earlier_one_of_its_own_kind(tmp_path):
    path = tmp_path / "new folder" / "out"
    write_file(path, PAGE, "<page>1")
    write_file(path, PAGE, "<page>2")
    with pytest.raises(AlightError, match="not a table that this release of Alight wrote"):
        write_file(path, TABLE, "a,b\n")
    assert contents(tmp_path) == {"new folder/out": b"<page>2"}


def test_a_kind_without_a_signature_never_changes_a_file(tmp_path):
    (tmp_path / "out").touch()
    for _ in range(2):
        write_file(tmp_path / "out", LOG, "one")
    with pytest.raises(AlightError, match="never replaces"):
        write_file(tmp_path / "out", LOG, "two")
    assert contents(tmp_path) == {"out": b"one"}


def test_devices_folders_and_reserved_names_are_refused_also_through_links(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "folder").mkdir()
    for name in ("pipe", "folder", "flight.MCAP"):
        (tmp_path / f"{name}-link").symlink_to(name)
        for path in (tmp_path / name, tmp_path / f"{name}-link"):
            with pytest.raises(AlightError, match="never written"):
                write_file(path, Purpose("anything", ANY_CONTENT), "text")
    assert (tmp_path / "pipe").is_fifo()
    assert not contents(tmp_path)


def test_two_outputs_cannot_share_a_file(tmp_path):
    (tmp_path / "link").symlink_to("out")
    with pytest.raises(AlightError, match="two outputs"), writing() as outputs:
        outputs.write(tmp_path / "out", PAGE, "<page>")
        outputs.write(tmp_path / "link", TABLE, "a,b\n")
    assert not contents(tmp_path)


def test_two_runs_at_once_each_write_a_whole_file(tmp_path):
    with replacing(tmp_path / "out", PAGE) as slow:
        slow.write("<page>slow")
        slow.flush()
        write_file(tmp_path / "out", PAGE, "<page>quick")
        assert (tmp_path / "out").read_text() == "<page>quick"
        slow.write(" run")
    assert contents(tmp_path) == {"out": b"<page>slow run"}


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    with pytest.raises(AlightError, match="not a page"), replacing(tmp_path / "out", PAGE) as file:
        file.write("<page>")
        (tmp_path / "out").write_text("mine")
    assert contents(tmp_path) == {"out": b"mine"}


@pytest.mark.parametrize("size", [200, 200_000], ids=["fails at the flush", "fails at the write"])
def test_a_full_disk_changes_none_of_the_outputs(tmp_path, size):
    write_file(tmp_path / "page", PAGE, "<page>old")
    with pytest.raises(AlightError, match="No file was changed"), disk_full_after(100), writing() as outputs:
        outputs.write(tmp_path / "page", PAGE, "<page>new")
        outputs.write(tmp_path / "table", TABLE, "a,b\n" + "1" * size)
    assert contents(tmp_path) == {"page": b"<page>old"}


def test_a_replaced_file_keeps_its_link_and_its_permissions(tmp_path):
    write_file(tmp_path / "out", PAGE, "<page>1", permissions=0o640)
    (tmp_path / "link").symlink_to("out")
    write_file(tmp_path / "link", PAGE, "<page>2")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "out").read_text() == "<page>2"
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("name", ["results.json", "results.md", "plot.png"])
def test_results_replace_earlier_results_but_not_a_users_file_of_the_same_name(tmp_path, name):
    def publish(score):
        write_results(tmp_path, {"score": score}, f"| {score} |")
        save_figure(Figure(figsize=(score, 1)), tmp_path / "plot.png")

    publish(1)
    first = (tmp_path / name).read_bytes()
    publish(2)
    assert (tmp_path / name).read_bytes() != first
    (tmp_path / name).write_text('{"mine": 1}')
    with pytest.raises(AlightError, match="that this release of Alight wrote"):
        publish(3)
    assert (tmp_path / name).read_text() == '{"mine": 1}'
