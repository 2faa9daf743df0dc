"""Checks that NetworkManager never takes the drone's radio away from the link."""

import os
import shlex
import subprocess

from alight_tools.setup.checks import Check

_PART = "Wi-Fi"
_WIRELESS = "802-11-wireless"


def check_wifi() -> Check:
    try:
        active = [line.split(":", 2) for line in _nmcli("TYPE,UUID,NAME", "--active")]
        profiles = {
            name: _nmcli(f"{_WIRELESS}.mode,{_WIRELESS}.bssid,{_WIRELESS}.powersave", uuid)
            for kind, uuid, name in active
            if kind == _WIRELESS
        }
    except (OSError, subprocess.SubprocessError):
        profiles = {}
    if not profiles:
        return Check(_PART, "note", "NetworkManager runs none here. Switch off background scans and power saving.")
    for name, (mode, bssid, power_saving) in profiles.items():
        faults, settings = [], []
        if not bssid and mode not in ("ap", "adhoc"):  # NetworkManager's own test for leaving scans off
            faults.append("has no BSSID, so background scans can stall it for seconds")
            settings.append(f"{_WIRELESS}.bssid ACCESS-POINT-MAC")
        if power_saving != "disable":
            faults.append("may save power, which delays commands")
            settings.append(f"{_WIRELESS}.powersave 2")
        if faults:
            quoted = shlex.quote(name)
            remedy = f"sudo nmcli connection modify {quoted} {' '.join(settings)} && sudo nmcli connection up {quoted}"
            return Check(_PART, "fail", f"{name} {', and '.join(faults)}. Run: {remedy}")
    return Check(_PART, "ok", f"{', '.join(profiles)}: no background scans, no power saving")


def _nmcli(fields: str, which: str) -> list[str]:
    command = ["nmcli", "--escape", "no", "--get-values", fields, "connection", "show", which]
    english = os.environ | {"LC_ALL": "C.UTF-8"}
    return subprocess.check_output(command, text=True, env=english, stderr=subprocess.DEVNULL, timeout=10).splitlines()
