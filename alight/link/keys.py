"""CURVE keys. A folder holds NAME.secret for each program run from it, and NAME.public for each that it trusts."""

from pathlib import Path

import zmq

from alight.errors import AlightError
from alight.files import Outputs, Purpose, writing

_KEY = Purpose("a key", suffixes=(".public", ".secret"))


def add_key_pair(outputs: Outputs, folder: Path, name: str) -> None:
    """A new pair, among other files that are written together. It never replaces a key."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    public, secret = zmq.curve_keypair()
    outputs.write(folder / f"{name}.public", _KEY, public + b"\n", permissions=0o644)
    outputs.write(folder / f"{name}.secret", _KEY, secret + b"\n", permissions=0o600)


def write_key_pair(folder: Path, name: str) -> None:
    with writing() as outputs:
        add_key_pair(outputs, folder, name)


def read_key(path: Path) -> bytes:
    remedy = "Copy it from the folder that `alight init` wrote."
    try:
        with path.open(encoding="utf-8-sig") as file:
            key = file.read(200).strip().encode()
        if len(key) != 40:
            raise ValueError("wrong length")
        zmq.curve_public(key)
    except OSError as error:
        raise AlightError(f"Cannot read the key {path}: {error.strerror}. {remedy}") from error
    except (ValueError, zmq.ZMQError) as error:
        raise AlightError(f"{path} does not hold a key. {remedy}") from error
    return key
