"""Installing, and the doctor."""

import json
import os
import shutil
import socket
import stat
import subprocess

import pytest
from conftest import alight, complaint, eventually

from alight.errors import AlightError
from alight.link.keys import write_key_pair
from alight.parameter_sources import SOURCE_NAMES
from alight_tools.setup import drone_checks, usb
from alight_tools.setup.ground_checks import PARTS
from alight_tools.setup.install import Installer, check_systemd
from alight_tools.setup.wifi import check_wifi
from basestation.config import BaseStationConfig
from basestation.messages import CameraVitals, Vitals
from basestation.supervisor.faults import Fault
from bench import Bench
from tour import CAMERA, WELL


def contents(root):
    return {str(path.relative_to(root)): path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize("service, other", [("companion", "basestation"), ("basestation", "companion")])
def test_install_twice_upgrade_and_uninstall(site, tmp_path, service, other):
    root, arguments = tmp_path / "a root", ["install", service, "--config", site / f"{service}.toml"]
    assert "would write" in alight(*arguments, "--root", root, "--dry-run").stdout and not root.exists()
    assert alight(*arguments, "--root", root).returncode == 0
    installed, unit = contents(root), root / f"etc/systemd/system/alight-{service}.service"
    assert (
        f"etc/alight/keys/{other}.secret" not in installed
        and (unit.parent / "multi-user.target.wants" / unit.name).is_symlink()
    )
    assert {stat.S_IMODE(path.stat().st_mode) for path in root.rglob("*.secret")} == {0o600}
    assert "write" not in alight(*arguments, "--root", root).stdout and contents(root) == installed

    config = root / f"etc/alight/{service}.toml"
    config.write_text(config.read_text() + "# edited\n")
    (flight := root / "var/lib/alight/flight.mcap").parent.mkdir(parents=True)
    flight.write_text("a flight")
    edited = contents(root)
    unit.write_text("an older release's")
    Installer(service, root, dry_run=False).install(None)
    assert contents(root) == edited
    if shutil.which("systemd-analyze"):
        subprocess.run(["systemd-analyze", "verify", "--recursive-errors=no", unit], check=True)
    Installer(service, root, dry_run=False).uninstall()
    assert contents(root) == {name: content for name, content in edited.items() if "/alight/" in name}


def test_paths_stay_text_in_a_unit(site, tmp_path):
    path = site / "basestation.toml"
    clean = path.read_text()
    path.write_text(clean.replace('"recordings"', '"/data/100% flights"'))
    Installer("basestation", tmp_path / "a", dry_run=False).install(path)
    assert (
        'ReadWritePaths="/data/100%% flights"\n'
        in (tmp_path / "a/etc/systemd/system/alight-basestation.service").read_text()
    )
    path.write_text(clean.replace('"recordings"', r'"/data\nExecStartPre=/bin/true"'))
    with pytest.raises(AlightError, match="cannot safely"):
        Installer("basestation", tmp_path / "b", dry_run=False).install(path)
    assert not (tmp_path / "b").exists()
    path.write_text(clean)
    Installer("basestation", tmp_path / "c", dry_run=False).install(path)
    assert str(BaseStationConfig.load(tmp_path / "c/etc/alight/basestation.toml").recordings) == "/var/lib/alight"


def test_a_systemd_that_cannot_read_our_files_is_refused():
    check_systemd("systemd 252 (252.39-1~deb12u1)\n+PAM +AUDIT")
    with pytest.raises(AlightError, match="systemd 249, and the services need 252"):
        check_systemd("systemd 249 (249.11-0ubuntu3.12)\n+PAM +AUDIT")


@pytest.mark.parametrize(
    "on_usb, listed, words",
    [
        ([], [], "USB shows no D435"),
        ([("0b3a", "uvcvideo"), ("0adb", None)], ["7"], "port 2-1.1 is in recovery mode"),
        ([("0b07", None)], [], "modprobe uvcvideo"),
        (
            [("0b3a", "uvcvideo"), ("0b07", "uvcvideo")],
            ["7"],
            "USB shows 2, but pyrealsense2's V4L2 backend opens only 1",
        ),
        (
            [("0b3a", "uvcvideo"), ("0b07", "uvcvideo")],
            ["7", "8"],
            "(found: 7, 8). USB shows no other. Correct the serial",
        ),
    ],
)
def test_the_doctor_says_what_usb_shows_of_an_unlisted_camera(site, tmp_path, monkeypatch, on_usb, listed, words):
    rs = pytest.importorskip("pyrealsense2", exc_type=ImportError)
    from software_camera import SoftwareCamera, Usb

    monkeypatch.setattr(rs.context, "query_devices", lambda _: Usb(*map(SoftwareCamera, listed)))
    monkeypatch.setattr(usb, "DEVICES", tmp_path / "devices")
    for port, (product, driver) in enumerate([*on_usb, ("0026", "btusb")]):  # and another of Intel's devices
        (interface := usb.DEVICES / f"2-1.{port}/2-1.{port}:1.0").mkdir(parents=True)
        (usb.DEVICES / interface.name).symlink_to(interface)
        (interface.parent / "idVendor").write_text("8086\n")
        (interface.parent / "idProduct").write_text(f"{product}\n")
        if driver:
            (tmp_path / driver).mkdir(exist_ok=True)
            (interface / "driver").symlink_to(tmp_path / driver)
    front = next(check for check in drone_checks.check(site / "companion.toml") if check.part == "front camera")
    assert front.status == "fail" and words in front.detail


@pytest.mark.parametrize(
    "profile, status, words",
    [
        (
            "infrastructure\n\ndefault",
            "fail",
            "modify 'lab: 5G' 802-11-wireless.bssid ACCESS-POINT-MAC 802-11-wireless.p",
        ),
        ("infrastructure\n\ndisable", "fail", "has no BSSID"),
        ("infrastructure\n02:00:00:00:00:01\nenable", "fail", "modify 'lab: 5G' 802-11-wireless.powersave 2"),
        ("infrastructure\n02:00:00:00:00:01\ndisable", "ok", "lab: 5G"),
        ("ap\n\ndisable", "ok", "lab: 5G"),
        (None, "note", "background scans"),
    ],
)
def test_the_doctor_finds_wifi_that_scans_or_sleeps(tmp_path, monkeypatch, profile, status, words):
    """The answers have the form of nmcli 1.42's."""
    active = "loopback:4ac25230:lo\n802-11-wireless:8391da13:lab: 5G"
    script = f'case "$*" in *--active) echo "{active}";; *8391da13) echo "{profile}";; esac' if profile else "exit 8"
    (tmp_path / "nmcli").write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "nmcli").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    assert (check := check_wifi()).status == status and words in check.detail


def examined(where):
    finished = alight("doctor", "--config", where, "--json")
    result = json.loads(finished.stdout)
    assert finished.returncode == (0 if result["passed"] else 1)
    return result["checks"]


def failures(checks):
    return " ".join(check["detail"] for check in checks if check["status"] == "fail")


def test_the_doctor_passes_the_simulator_and_names_what_is_then_broken(room, simulated, stack, monkeypatch):
    systemd = stack.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    systemd.bind(str(address := room.companion_path.with_name("notify")))
    monkeypatch.setenv("NOTIFY_SOCKET", str(address))
    services, folder = simulated("companion", "basestation"), room.companion_path.parent
    systemd.settimeout(90)
    said = []
    while said.count(b"READY=1") < 2 or said[-1] != b"WATCHDOG=1":
        said.append(systemd.recv(99))
    systemd.close()  # which must not upset them
    checks = eventually(lambda: (checks := examined(folder)) and not failures(checks) and checks, 60)
    details = {check["part"]: check["detail"] for check in checks}
    assert (
        "Copter 4.6.2" in details["autopilot"]
        and "objects: drone" in details["tracking"]
        and "Hz" in details["cameras"]
    )

    path = room.basestation_path
    path.write_text(path.read_text().replace("[mocap]", '[mocap]\nobject = "Drone1"'))
    services.kill("basestation")
    for key in (folder / "keys").glob("basestation.*"):
        key.unlink()
    write_key_pair(folder / "keys", "basestation")
    services.start("basestation")
    found = eventually(lambda: "reports only: drone" in (found := failures(examined(path))) and found, 60)
    assert "keys do not match" in found


def test_the_doctor_with_nothing_running(site):
    (site / "keys/companion.secret").chmod(0o644)
    path = site / "companion.toml"
    path.write_text(path.read_text().replace("/dev/ttyACM0", str(site / "unplugged")))
    found = failures(examined(site))
    assert all(
        words in found for words in ("chmod 600", "correct autopilot.url", "systemctl restart alight-basestation")
    )
    assert "alight init" in complaint("doctor", "--config", site / "nowhere")


def test_the_doctor_has_a_part_for_every_fault():
    assert sorted(" ".join(PARTS.values()).split()) == sorted(Fault.__members__)


SLOW_CAMERA = CameraVitals(**CAMERA.model_dump() | {"rate_hz": 6})


def test_the_doctors_checks_gate_take_off(stack):
    bench = Bench(stack)
    bench.until(lambda: bench.output.ready)
    for name, change in {
        "LINK_SLOW": {"round_trip_s": 0.2},
        "POSE_SPARSE": {"pose_gap_s": 0.2},
        "FRAMES_SPARSE": {"cameras": {"front": SLOW_CAMERA}},
        "MACHINE_SLOW": {"step_s": 0.03},
        "DISK_LOW": {"free_mb": 300},
    }.items():
        bench.vitals = Vitals(**WELL.model_dump() | change)
        bench.step()
        assert set(bench.alerts) == {name} and bench.output.ready == (name == "DISK_LOW")
    bench.vitals, bench.position[2] = (
        WELL.model_copy(update={"cameras": {"front": CAMERA.model_copy(update={"ground_m": 0.2})}}),
        1.0,
    )
    bench.run(1)
    assert "sees the floor at +0.20 m" in bench.alerts["FLOOR_HEIGHT"] and not bench.output.ready
    bench.autopilot.firmware = (4, 1, 5)
    bench.restart_companion()
    bench.until(lambda: "FIRMWARE" in bench.alerts)


@pytest.mark.long
@pytest.mark.parametrize("position", ["flow", "gps"])
def test_the_doctor_passes_the_simulator_without_motion_capture(room, simulated, position):
    simulated("companion", "basestation")
    checks = eventually(
        lambda: (checks := examined(room.companion_path.parent)) and not failures(checks) and checks, 90
    )
    details = {check["part"]: check["detail"] for check in checks}
    assert f"own estimate, by {SOURCE_NAMES[position]}" in details["tracking"] and "all safe" in details["parameters"]
    assert ("rangefinder" in details) == (position == "flow") and not {"heading", "floor and markers"} & set(details)
