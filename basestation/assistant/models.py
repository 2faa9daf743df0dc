"""A model folder: its manifest and its networks on ONNX Runtime. docs/models.md gives the contract."""

import hashlib
import math
from collections.abc import Mapping
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import alight_models
import numpy as np
import onnxruntime
from pydantic import AfterValidator, Field, ValidationError, field_validator

from alight.config import Settings, describe, matching
from alight.errors import AlightError
from alight.geometry import Array
from alight.rig import Rig
from alight.units import STORED, metres
from basestation.assistant.policy_inputs import LATENT
from basestation.assistant.rig_range import outside_measured_range
from basestation.assistant.views import VIEW_SHAPE

SHIPPED = Path(alight_models.__file__).parent
MANIFEST, ENCODER, POLICY = "manifest.json", "encoder.onnx", "policy.onnx"
DECODERS, WEIGHTS = "decoders.onnx", "weights.pt"  # optional: flight does not use them
ENCODER_OUTPUTS, POLICY_OUTPUTS = ["latent"], ["action", "goal", "confidence", "next_memory"]
MAX_FILE_BYTES = 500_000_000
_REMEDY = "Copy the model folder again, or name another."
Digest = Annotated[str, matching(r"[0-9a-fA-F]{64}", "a SHA-256 digest: 64 hex digits"), AfterValidator(str.lower)]


class Setup(Settings):
    """What models are trained for."""

    rig: Rig = Rig()
    # The usual one; trained_range.py gives the spread.
    platform_width_m: Annotated[float, metres(0.3, 0.66)] = 0.5


class Manifest(Setup):
    """A model folder's manifest.json."""

    format: Literal[1] = 1
    period_s: float = Field(0.1, ge=0.02, le=0.5)
    latent_size: int = Field(ge=1, le=4096)
    memory_size: int = Field(ge=1, le=65536)
    # Rigs near `rig` suit them: how far the feet may differ, as a share, and each camera, in metres and degrees.
    foot_tolerance: float = Field(0.3, ge=0)
    camera_tolerance_m: float = Field(0.1, ge=0)
    camera_tolerance_deg: float = Field(10.0, ge=0)
    sha256: dict[str, Digest] = Field(default_factory=dict)  # by file name; a network that is listed is checked

    @field_validator("rig", mode="before")
    @classmethod
    def _as_it_was_trained(cls, rig: Any) -> Rig:
        return Rig.model_validate(rig, context=STORED)

    def misfit(self, rig: Rig) -> str:
        """How a rig falls outside the range that these models suit, if it does.

        Unless the manifest sets tolerances of its own, that includes the range that was measured.
        """
        difference = self._difference(rig)
        tolerances = {"foot_tolerance", "camera_tolerance_m", "camera_tolerance_deg"}
        if not difference or self.model_dump(include=tolerances, exclude_defaults=True):
            return difference
        return outside_measured_range(rig)

    def _difference(self, rig: Rig) -> str:
        for offset_m, trained_m in zip(rig.foot_offset_m, self.rig.foot_offset_m, strict=True):
            low_m, high_m = (trained_m * (1 + sign * self.foot_tolerance) for sign in (-1, 1))
            if not low_m - 1e-9 <= offset_m <= high_m + 1e-9:
                return f"foot_offset_m is {offset_m:g} (range {low_m:.2f} to {high_m:.2f})"
        for name, mount in rig.cameras.items():
            trained = min(self.rig.mounts, key=lambda other: math.dist(mount.position_m, other.position_m))
            if (moved := math.dist(mount.position_m, trained.position_m)) > self.camera_tolerance_m:
                return f"the {name} camera is {moved:.2f} m away (limit {self.camera_tolerance_m:g} m)"
            if (turned := mount.turned_from_deg(trained)) > self.camera_tolerance_deg:
                return f"the {name} camera is turned {turned:.0f}° (limit {self.camera_tolerance_deg:g}°)"
        return ""


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise AlightError(f"{path} is over the limit of {MAX_FILE_BYTES} bytes. Use a smaller model.")
        return path.read_bytes()
    except OSError as error:
        raise AlightError(f"Cannot read the model file {path}: {error.strerror}. {_REMEDY}") from error


@lru_cache(maxsize=8)
def open_network(content: bytes) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()  # in case the caller loaded it before Alight could switch that off
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # quicker at this size, and the same result on every run
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])


class Models:
    """A model folder, checked and ready to run."""

    def __init__(self, folder: Path | str | None = None) -> None:
        self.folder = SHIPPED if folder is None else Path(folder)
        self.files = {name: _read(self.folder / name) for name in (MANIFEST, ENCODER, POLICY)}
        try:
            self.manifest = Manifest.model_validate_json(self.files[MANIFEST].decode("utf-8-sig", "replace"))
        except ValidationError as error:
            raise AlightError(f"{self.folder / MANIFEST} is not a manifest: {describe(error)}. Correct it.") from error
        digests = {name: hashlib.sha256(content).hexdigest() for name, content in self.files.items()}
        self.version = hashlib.sha256("".join(digests.values()).encode()).hexdigest()[:12]
        self._check_digest_names()

        latent, memory = self.manifest.latent_size, self.manifest.memory_size
        state = LATENT.start + latent
        self._encoder = self._open(ENCODER, {"views": (2, *VIEW_SHAPE), "altitude": (1,)}, ENCODER_OUTPUTS, [(latent,)])
        inputs = {"state": (state,), "previous": (state + 3,), "memory": (memory,)}
        self._policy = self._open(POLICY, inputs, POLICY_OUTPUTS, [(3,), (3,), (1,), (memory,)])

    def encode(self, views: Array, altitude: Array) -> Array:
        return self._encoder.run(ENCODER_OUTPUTS, {"views": views, "altitude": altitude.astype(np.float32)})[0]

    def act(self, state: Array, previous: Array, memory: Array) -> list[Array]:
        return self._policy.run(POLICY_OUTPUTS, {"state": state, "previous": previous, "memory": memory})

    def reconstruct(self, views: Array, altitude: Array) -> list[Array]:
        """The combined projection's heights, and the chance that each pixel is safe."""
        return self._decoders.run(["height", "safe"], {"latent": self.encode(views, altitude)})

    @cached_property
    def _decoders(self) -> onnxruntime.InferenceSession:
        self.files[DECODERS] = _read(self.folder / DECODERS)
        return self._open(DECODERS, {"latent": (self.manifest.latent_size,)}, ["height", "safe"], [(40, 80)] * 2)

    def _check_digest_names(self) -> None:
        """A digest under a wrong name would leave a network unchecked."""
        listed = self.manifest.sha256.keys()
        unchecked = {ENCODER, POLICY} - listed
        for name in sorted(listed - {ENCODER, POLICY, DECODERS, WEIGHTS}):
            if unchecked and name not in {path.name for path in self.folder.iterdir()}:
                raise AlightError(
                    f"{self.folder / MANIFEST} has a digest for {name!r}, which is not a file in that folder. "
                    f"Name it {' or '.join(sorted(unchecked))}, or remove it."
                )

    def _open(
        self, name: str, inputs: Mapping[str, tuple[int, ...]], outputs: list[str], shapes: list[tuple[int, ...]]
    ) -> onnxruntime.InferenceSession:
        """Load a network and run it once, so that a wrong one fails on the ground."""
        if name in self.manifest.sha256 and self.manifest.sha256[name] != hashlib.sha256(self.files[name]).hexdigest():
            raise AlightError(f"{self.folder / name} is damaged: its SHA-256 is not the manifest's. {_REMEDY}")
        try:
            network = open_network(self.files[name])
            results = network.run(outputs, {key: np.zeros((1, *shape), np.float32) for key, shape in inputs.items()})
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise AlightError(f"{self.folder / name} does not run: {error} {_REMEDY}") from error
        for output, shape, result in zip(outputs, shapes, results, strict=True):
            if result.shape != (1, *shape) or result.dtype != np.float32 or not np.isfinite(result).all():
                raise AlightError(f"{self.folder / name}: {output} is not {shape} finite float32 numbers. {_REMEDY}")
        return network
