"""The one way to write outputs and edits: whole or not at all, and never over a file that is somebody else's."""

import filecmp
import os
import re
import secrets
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from alight.errors import AlightError

# Alight looks for its recordings, logbooks, configuration, keys and models by these endings.
_RESERVED_SUFFIXES = (".mcap", ".jsonl", ".toml", ".secret", ".public", ".onnx")
_HEAD_BYTES = 4096
ANY_CONTENT = b""  # the signature of a file that the user asked Alight to edit, or whose name only Alight uses


@dataclass(frozen=True)
class Purpose:
    """A kind of file that Alight writes, and how to recognise an earlier one, which a new one may replace."""

    name: str  # as it reads in a sentence: "a report"
    # A regular expression that is found in the first 4 KiB of such a file. With None, a file is never changed.
    signature: bytes | None = None
    suffixes: tuple[str, ...] = ()  # the reserved endings that such a file may have


def check_output(path: Path, purpose: Purpose) -> None:
    """Refuses a path that may not be written. Call it before long work, so that the refusal comes at once."""
    target = Path(os.path.realpath(path))
    if target.suffix.lower() in set(_RESERVED_SUFFIXES) - set(purpose.suffixes):
        raise AlightError(f"Alight stores other things as {target.suffix}, so {path} is never written. Name another.")
    if not path.exists():
        return
    if not path.is_file():
        raise AlightError(f"{path} is a folder or a device, and is never written. Name a file.")
    if not os.access(path, os.W_OK):
        raise AlightError(f"Cannot write {path}: it is read-only for this user. Change that, or name another file.")
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    if head and purpose.signature is not None and not re.search(purpose.signature, head, re.DOTALL):
        raise AlightError(
            f"{path} exists, and is not {purpose.name} that this release of Alight wrote. Move it, or name another."
        )


@dataclass(frozen=True)
class _Draft:
    path: Path  # as the user named it
    target: Path  # with links followed
    purpose: Purpose
    temporary: Path
    file: IO[Any]

    def finish(self) -> None:
        self.file.flush()
        os.fsync(self.file.fileno())  # some file systems report a full disk only now
        self.file.close()
        check_output(self.path, self.purpose)  # again, since the work may have taken long
        taken = self.target.exists() and self.target.stat().st_size > 0
        if self.purpose.signature is None and taken and not filecmp.cmp(self.temporary, self.target, shallow=False):
            raise AlightError(f"{self.path} exists, and {self.purpose.name} never replaces a file. Name another.")


class Outputs:
    """The files of one command, which take their places together. `writing()` makes one."""

    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self.drafts: list[_Draft] = []

    def open(
        self, path: Path, purpose: Purpose, mode: str = "w", permissions: int | None = None, **options: Any
    ) -> IO[Any]:
        """Like the built-in `open`, with UTF-8 for text. Do not close the file.

        It keeps the owner of the file that it replaces, and its permissions unless others are given.
        """
        target = Path(os.path.realpath(path))
        if any(str(target).casefold() == str(draft.target).casefold() for draft in self.drafts):
            raise AlightError(f"{path} is named for two outputs. Give each a name of its own.")
        if "b" not in mode:
            options.setdefault("encoding", "utf-8")
        temporary = target.with_name(f".alight-{secrets.token_hex(8)}.partial")
        try:
            check_output(path, purpose)
            target.parent.mkdir(parents=True, exist_ok=True)
            old = target.stat() if target.exists() else None
            if permissions is None and old:
                permissions = stat.S_IMODE(old.st_mode)
            temporary.touch(0o666 if permissions is None else 0o600, exist_ok=False)
            self._cleanup.callback(temporary.unlink, missing_ok=True)
            file = temporary.open(mode, **options)
            self._cleanup.callback(_discard, file)
            if old and old.st_uid != temporary.stat().st_uid:
                with suppress(PermissionError):  # only root may give a file away
                    os.chown(temporary, old.st_uid, old.st_gid)
            if permissions is not None:
                temporary.chmod(permissions)
        except OSError as error:
            raise _cannot_write([path], error) from error
        self.drafts.append(_Draft(path, target, purpose, temporary, file))
        return file

    def write(self, path: Path, purpose: Purpose, content: str | bytes, permissions: int | None = None) -> None:
        """Text is written as UTF-8, with its line endings as they are."""
        self.open(path, purpose, "wb", permissions).write(content.encode() if isinstance(content, str) else content)


@contextmanager
def writing() -> Iterator[Outputs]:
    """No file changes until every one is whole on the disk. A failure to write is an `AlightError`."""
    with ExitStack() as cleanup:
        outputs = Outputs(cleanup)
        try:
            yield outputs
            for draft in outputs.drafts:
                draft.finish()
        except OSError as error:
            if error.filename or not outputs.drafts:  # it concerns some other file, such as an input
                raise
            raise _cannot_write([draft.path for draft in outputs.drafts], error) from error
        for draft in outputs.drafts:
            draft.temporary.replace(draft.target)


@contextmanager
def replacing(path: Path, purpose: Purpose, mode: str = "w", **options: Any) -> Iterator[IO[Any]]:
    """One output as an open file."""
    with writing() as outputs:
        yield outputs.open(path, purpose, mode, **options)


def write_file(path: Path, purpose: Purpose, content: str | bytes, permissions: int | None = None) -> None:
    with writing() as outputs:
        outputs.write(path, purpose, content, permissions)


def _discard(file: IO[Any]) -> None:
    with suppress(OSError):  # closing flushes, which fails again on a full disk
        file.close()


def _cannot_write(paths: list[Path], error: OSError) -> AlightError:
    names = ", ".join(map(str, paths))
    return AlightError(
        f"Cannot write {names}: {error.strerror or error}. No file was changed. "
        "Check the path, its permissions and the free space."
    )
