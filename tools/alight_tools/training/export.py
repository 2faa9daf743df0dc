"""Writes a model folder, and checks each ONNX network against its PyTorch source."""

import hashlib
import io
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from alight.errors import AlightError
from alight.files import ANY_CONTENT, Purpose, write_file, writing
from alight_tools.sim.pilots.base import PERIOD_S
from alight_tools.training.cmvae import LATENT_SIZE, CmVae
from alight_tools.training.policy import MEMORY_SIZE, Policy
from alight_tools.training.replay_buffer import Batch
from alight_tools.training.scenes import render_scenes
from alight_tools.training.stage import serialized
from basestation.assistant import models as folder_format
from basestation.assistant.models import DECODERS, WEIGHTS, Manifest, Models, Setup, open_network
from basestation.assistant.policy_inputs import LATENT
from basestation.assistant.views import VIEW_SHAPE

_MODEL_FILE = Purpose("a model file", ANY_CONTENT, suffixes=(".onnx",))
TOLERANCE = 1e-3
_STATE_SIZE = LATENT.start + LATENT_SIZE
_FLIGHTS, _TICKS = 4, 100
_VIEW_INPUTS = {"views": (2, *VIEW_SHAPE), "altitude": (1,)}


class _Sight(nn.Module):
    def __init__(self, model: CmVae) -> None:
        super().__init__()
        self.encoder, self.reader = model.encoder, model.platform_reader

    def forward(self, views: Tensor, altitude: Tensor) -> Tensor:
        return self.reader.sightings(self.encoder(views, altitude))


class _PolicyTick(nn.Module):
    """One tick, from states that hold the latent, as a model folder's contract has them."""

    def __init__(self, model: CmVae, policy: Policy) -> None:
        super().__init__()
        self.reader, self.policy = model.platform_reader, policy

    def forward(self, state: Tensor, previous: Tensor, memory: Tensor) -> tuple[Tensor, ...]:
        before, action = previous.split([_STATE_SIZE, 3], dim=-1)
        out = self.policy(self._read(state)[:, None], torch.cat([self._read(before), action], dim=-1)[:, None], memory)
        return out.action[:, 0], out.goal[:, 0], out.confidence[:, 0].sigmoid(), out.memory

    def _read(self, state: Tensor) -> Tensor:
        latent = state[:, LATENT]
        exists = latent.abs().sum(dim=-1, keepdim=True) > 0  # before the first tick, all is zeros
        return torch.cat([state[:, : LATENT.start], self.reader.sightings(latent) * exists], dim=-1)


class _Decoders(nn.Module):
    def __init__(self, model: CmVae) -> None:
        super().__init__()
        self.height, self.safe = model.height_decoder, model.safe_decoder

    def forward(self, latent: Tensor) -> tuple[Tensor, Tensor]:
        return self.height(latent), self.safe(latent).sigmoid()


def to_onnx(module: nn.Module, inputs: Mapping[str, tuple[int, ...]], outputs: list[str]) -> bytes:
    content = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        # The tracing exporter keeps the LSTM as one operator, and writes no source paths into the file.
        torch.onnx.export(
            module.eval(),
            tuple(torch.zeros(1, *shape) for shape in inputs.values()),
            content,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes={name: {0: "batch"} for name in [*inputs, *outputs]},
            opset_version=17,
            dynamo=False,
        )
    return content.getvalue()


def sight_onnx(model: CmVae) -> bytes:
    """From the cameras' views to the platforms that the policy is given, for training flights."""
    return to_onnx(_Sight(model), _VIEW_INPUTS, ["platforms"])


def load_weights(folder: Path) -> tuple[CmVae, Policy]:
    model, policy = CmVae(), Policy()
    try:
        nn.ModuleDict({"cmvae": model, "policy": policy}).load_state_dict(_migrated(torch.load(folder / WEIGHTS)))
    except Exception as error:  # a damaged archive can raise nearly anything
        raise AlightError(
            f"Cannot load {folder / WEIGHTS}: {error}. Name a folder that `alight train` wrote."
        ) from error
    return model.eval(), policy


def _migrated(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Release 0.1's policy had other layers, so the shipped policy takes its place. It suits any CM-VAE."""
    if "policy.steering.0.weight" not in weights:
        return weights
    shipped = torch.load(folder_format.SHIPPED / WEIGHTS)
    return {name: values if name.startswith("policy.") else weights[name] for name, values in shipped.items()}


def export(model: CmVae, policy: Policy, setup: Setup, folder: Path) -> float:
    """Replaces the models in `folder`, which must be the run's own, once the new ones have passed their check.

    Returns the largest difference between ONNX Runtime and PyTorch.
    """
    with tempfile.TemporaryDirectory() as scratch:
        _write_models(model, policy, setup, Path(scratch))
        difference = largest_difference(Path(scratch))
        if not difference < TOLERANCE:
            raise AlightError(
                f"The ONNX models for {folder} differ from PyTorch by {difference:.2g}. Train again, in a new folder."
            )
        with writing() as outputs:
            for path in Path(scratch).iterdir():
                outputs.write(folder / path.name, _MODEL_FILE, path.read_bytes())
    return difference


def _write_models(model: CmVae, policy: Policy, setup: Setup, folder: Path) -> None:
    # Half precision halves the file. Exporting what was saved keeps the two the same networks.
    weights = nn.ModuleDict({"cmvae": model, "policy": policy}).state_dict()
    halved = {name: values.half() if values.is_floating_point() else values for name, values in weights.items()}
    write_file(folder / WEIGHTS, _MODEL_FILE, serialized(halved))
    model, policy = load_weights(folder)
    tick_inputs = {"state": (_STATE_SIZE,), "previous": (_STATE_SIZE + 3,), "memory": (MEMORY_SIZE,)}
    files = {
        folder_format.ENCODER: to_onnx(model.encoder, _VIEW_INPUTS, folder_format.ENCODER_OUTPUTS),
        folder_format.POLICY: to_onnx(_PolicyTick(model, policy), tick_inputs, folder_format.POLICY_OUTPUTS),
        DECODERS: to_onnx(_Decoders(model), {"latent": (LATENT_SIZE,)}, ["height", "safe"]),
    }
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    manifest = Manifest(
        period_s=PERIOD_S,
        latent_size=LATENT_SIZE,
        memory_size=MEMORY_SIZE,
        **setup.model_dump(include=set(Setup.model_fields)),
        sha256=digests,
    )
    files[folder_format.MANIFEST] = manifest.model_dump_json(indent=2).encode() + b"\n"
    for name, content in files.items():
        write_file(folder / name, _MODEL_FILE, content)


@torch.no_grad()
def largest_difference(folder: Path) -> float:
    """Over rendered scenes and long sequences: ONNX tick by tick on its own memory, PyTorch on each at once."""
    (model, policy), models, rng = load_weights(folder), Models(folder), np.random.default_rng(0)
    scenes = render_scenes(rng, models.manifest, 16)
    latent = model.encoder(torch.from_numpy(scenes.views), torch.from_numpy(scenes.altitude))
    drawn = open_network((folder / DECODERS).read_bytes()).run(None, {"latent": latent.numpy()})
    pairs = [(models.encode(scenes.views, scenes.altitude), latent), *zip(drawn, _Decoders(model)(latent), strict=True)]

    # Any sequence of real latents will do as a flight.
    motion = torch.from_numpy(rng.normal(0, 0.3, (_FLIGHTS, _TICKS, LATENT.start + 3)).astype(np.float32))
    latents = latent[rng.integers(len(latent), size=(_FLIGHTS, _TICKS))]
    motion, previous_action = motion.split([LATENT.start, 3], dim=-1)
    state = torch.cat([motion, model.platform_reader.sightings(latents)], dim=-1)
    out = Batch(state=state, previous_action=previous_action, goal=previous_action).through(policy)
    before, memory = np.zeros((_FLIGHTS, _STATE_SIZE), np.float32), np.zeros((_FLIGHTS, MEMORY_SIZE), np.float32)
    for tick, now in enumerate(torch.cat([motion, latents], dim=-1).numpy().swapaxes(0, 1)):
        *ours, memory = models.act(now, np.hstack([before, previous_action[:, tick].numpy()]), memory)
        pairs += zip(ours, (out.action[:, tick], out.goal[:, tick], out.confidence[:, tick].sigmoid()), strict=True)
        before = now
    return float(np.max([np.abs(ours - source.numpy()).max() for ours, source in pairs]))
