"""Sets a service up under systemd, upgrades it or removes it. Configuration and recordings are never changed."""

import importlib
import os
import re
import shlex
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from alight.config import read_toml_text
from alight.errors import AlightError
from alight.files import ANY_CONTENT, Purpose, write_file
from alight.link.keys import read_key
from alight_tools.setup import service_config

_RECORDINGS = "/var/lib/alight"
_TEMPLATE_PYTHON, _RULES = "/opt/alight/bin/python", "70-alight.rules"
# Each has Alight's name in its path, and the configuration and keys are written only where there are none.
_SYSTEM_FILE = Purpose("a service's file", ANY_CONTENT, suffixes=(".toml", ".secret", ".public"))
_MIN_SYSTEMD = 252  # for the ":" in tmpfiles lines


class Installer:
    """Paths are the target machine's; `root` is where its files are reached from here."""

    def __init__(self, service: str, root: Path | None, dry_run: bool) -> None:
        self._service, self._root, self._dry_run = service, (root or Path("/")).absolute(), dry_run
        self._name, self._config = f"alight-{service}", service_config.INSTALLED / f"{service}.toml"
        self._unit = Path(f"/etc/systemd/system/{self._name}.service")
        self._enabled = self._unit.parent / "multi-user.target.wants" / self._unit.name
        self._users, self._modes = (Path(f"/etc/{kind}.d/{self._name}.conf") for kind in ("sysusers", "tmpfiles"))
        self._rules = [Path("/etc/udev/rules.d") / _RULES] if service == "companion" else []
        self._live = root is None
        if self._live and not dry_run and not (Path("/run/systemd/system").is_dir() and os.geteuid() == 0):
            raise AlightError("Installing needs root on a machine that runs systemd. Use sudo, or --root or --dry-run.")

    def install(self, source: Path | None) -> None:
        """Everything is checked before anything is written."""
        config: Any = service_config.load(self._service, source) if source else None
        if self._here(self._config).exists():
            additions: dict[Path, tuple[str, Path | None]] = {}
            config = service_config.load(self._service, self._here(self._config))
            print(f"keep   {self._config} and its keys; edit it there")
            keys, recordings = (self._there(getattr(config, name, None)) for name in ("keys", "recordings"))
        elif source:
            additions, recordings = self._first_configuration(source)
            keys = service_config.INSTALLED / "keys"
        else:
            raise AlightError(f"There is no {self._here(self._config)} yet. Give --config, as `alight init` wrote it.")
        needed = Path(sys.executable), service_config.TEMPLATES, recordings, getattr(config, "models", None)
        for path in filter(None, needed if self._live and not self._dry_run else ()):
            _check_reachable(path)
        if self._live and not self._dry_run:
            check_systemd(subprocess.run(["systemctl", "--version"], capture_output=True, text=True).stdout)
            if self._service == "companion":
                _compile_companion()
        files = self._system_files(keys or service_config.INSTALLED, recordings)

        for path, (text, like) in additions.items():
            self._write(path, text, like)
        for path, text in files.items():
            self._write(path, text)
        if not self._here(self._enabled).is_symlink() and self._say("link", self._enabled):
            self._here(self._enabled).parent.mkdir(exist_ok=True)
            self._here(self._enabled).symlink_to(self._unit)
        self._run("systemd-sysusers", self._users)
        self._run("systemd-tmpfiles", "--create", self._modes)
        if self._rules:
            self._run("udevadm", "trigger", "--subsystem-match=usb", "--subsystem-match=video4linux")
        self._run("systemctl", "daemon-reload")
        self._run("systemctl", "restart", self._name)
        print("Check it with: alight doctor" if self._live else "The rest happens when that system boots.")

    def uninstall(self) -> None:
        if self._here(self._unit).exists():
            self._run("systemctl", "stop", self._name)
        for path in (self._enabled, self._unit, self._users, self._modes, *self._rules):
            if os.path.lexists(self._here(path)) and self._say("remove", path):
                self._here(path).unlink()
        self._run("systemctl", "daemon-reload")
        print(f"Kept {service_config.INSTALLED}, any recordings, and the user {self._name}, who owns them.")

    def _first_configuration(self, source: Path) -> tuple[dict[Path, tuple[str, Path | None]], Path | None]:
        """The files to add, each secret with the original whose owner it keeps; and the folder for recordings."""
        config: Any = service_config.load(self._service, source)
        files: dict[Path, tuple[str, Path | None]] = {}
        for name in {*service_config.keys_of(self._service), *(path.name for path in config.keys.glob("*.public"))}:
            key, place = read_key(config.keys / name), service_config.INSTALLED / "keys" / name
            if not self._here(place).exists():
                files[place] = key.decode() + "\n", config.keys / name if name.endswith(".secret") else None
            elif read_key(self._here(place)) != key:
                raise AlightError(
                    f"{self._here(place)} is another key than {config.keys / name}. Move one of them away."
                )

        document: Any = tomlkit.parse(read_toml_text(source))
        document.pop("keys", None)
        tables, cameras = document.get("cameras", document), getattr(config, "cameras", {})
        for table, settings, name in [(document, config, "models")] + [
            (tables[name], camera, "recording") for name, camera in cameras.items()
        ]:
            if name in table:  # relative to where the file was
                table[name] = str(getattr(settings, name))
        recordings = getattr(config, "recordings", None)
        if recordings:
            document["recordings"] = (
                str(recordings) if Path(document.get("recordings", "")).is_absolute() else _RECORDINGS
            )
        files[self._config] = tomlkit.dumps(document), None  # last, so that an install that is cut short starts again
        return files, Path(document["recordings"]) if recordings else None

    def _system_files(self, keys: Path, recordings: Path | None) -> dict[Path, str]:
        name = self._name
        unit = service_config.unit_template(self._service).replace(_TEMPLATE_PYTHON, _quoted(Path(sys.executable)))
        groups = service_config.groups_of(self._service)
        users = [f'u {name} - "Alight {self._service}"', *(f"g {group} -" for group in groups)]
        modes = [f"z {_quoted(keys)} 0755", f"z {_quoted(keys / f'{self._service}.secret')} 0600 {name} {name}"]
        if recordings:
            unit = unit.replace(
                "ProtectSystem=strict\n", f"ProtectSystem=strict\nReadWritePaths={_quoted(recordings)}\n"
            )
            modes.append(f"d {_quoted(recordings)} :0755 :{name} :{name}")  # a folder that exists keeps its owner
        files = {self._unit: unit, self._users: "\n".join(users) + "\n", self._modes: "\n".join(modes) + "\n"}
        return files | {path: (service_config.TEMPLATES / _RULES).read_text() for path in self._rules}

    def _here(self, path: Path) -> Path:
        return self._root / path.relative_to("/")

    def _there(self, path: Path | None) -> Path | None:
        return Path("/") / path.relative_to(self._root) if path and path.is_relative_to(self._root) else path

    def _say(self, verb: str, what: object) -> bool:
        """Returns whether to go on and do it."""
        print(f"would {verb:6} {what}" if self._dry_run else f"{verb:6} {what}")
        return not self._dry_run

    def _write(self, path: Path, text: str, secret_like: Path | None = None) -> None:
        file = self._here(path)
        content = text.encode(errors="surrogateescape")  # a comment keeps its encoding
        if (file.exists() and file.read_bytes() == content) or not self._say("write", path):
            return
        mask = os.umask(0o022)  # whatever the technician's, the service must get through to its files
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
        finally:
            os.umask(mask)
        write_file(file, _SYSTEM_FILE, content, permissions=0o600 if secret_like else 0o644)
        if secret_like and os.geteuid() == 0:
            os.chown(file, secret_like.stat().st_uid, secret_like.stat().st_gid)

    def _run(self, *words: object) -> None:
        command = list(map(str, words))
        if self._live and self._say("run", shlex.join(command)) and subprocess.run(command).returncode:
            raise AlightError(
                f"`{shlex.join(command)}` failed. `alight doctor` and `journalctl -u {self._name}` say why."
            )


def _compile_companion() -> None:
    """The service may not write bytecode, so without this it would compile its libraries again at every start."""
    importlib.import_module("companion.service")
    with suppress(AlightError):  # pyrealsense2 is missing, which the doctor says
        importlib.import_module("companion.cameras.realsense")


def check_systemd(version_text: str) -> None:
    if (found := re.match(r"systemd (\d+)", version_text)) and int(found[1]) < _MIN_SYSTEMD:
        raise AlightError(
            f"This machine has systemd {found[1]}, and the services need {_MIN_SYSTEMD}. "
            "Use Debian 12, Ubuntu 24.04 or later."
        )


def _quoted(path: Path) -> str:
    """For a unit or tmpfiles line. Their escapes differ, so the few characters that need one are refused."""
    if found := re.search(r"""[\x00-\x1f\x7f"'\\$*?\[]""", str(path)):
        raise AlightError(f"systemd cannot safely be given the {found[0]!r} in {str(path)!r}. Use a path without it.")
    return '"' + str(path).replace("%", "%%") + '"'


def _check_reachable(path: Path) -> None:
    """The service has a /tmp of its own, and Ubuntu keeps others out of a home folder."""
    for folder in {*path.parents, *path.resolve().parents}:
        if folder in (Path("/tmp"), Path("/var/tmp")) or (folder.exists() and not folder.stat().st_mode & stat.S_IXOTH):
            remedy = "Put it under /opt or /var/lib, as docs/installation.md does."
            raise AlightError(f"The service could not reach {path} through {folder}. {remedy}")
