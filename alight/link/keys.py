"""CURVE keys. A folder holds NAME.secret for each program run from it, and NAME.public for each that it trusts."""

import os
from pathlib import Path

import zmq

from alight.errors import AlightError


def write_key_pair(folder: Path, name: str) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for suffix, key, mode in zip((".public", ".secret"), zmq.curve_keypair(), (0o644, 0o600), strict=True):
        with os.fdopen(os.open(folder / (name + suffix), os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(key + b"\n")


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
