"""Writes a model folder, and checks each ONNX network against its PyTorch source."""

import hashlib
import io
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from alight.errors import AlightError
from alight_tools.sim.pilots.base import PERIOD_S
from alight_tools.training.cmvae import LATENT_SIZE, CmVae
from alight_tools.training.curriculum import training_episode
from alight_tools.training.policy import MEMORY_SIZE, STATE_SIZE, Policy
from alight_tools.training.replay_buffer import ReplayBuffer
from alight_tools.training.rollout import roll_out
from alight_tools.training.scenes import render_scenes
from basestation.assistant import models as folder_format
from basestation.assistant.models import DECODERS, Manifest, Models, Setup, open_network
from basestation.assistant.views import VIEW_SHAPE

WEIGHTS = "weights.pt"
TOLERANCE = 1e-3


class _PolicyTick(nn.Module):
    def __init__(self, policy: Policy) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, state: Tensor, previous: Tensor, memory: Tensor) -> tuple[Tensor, ...]:
        out = self.policy(state[:, None], previous[:, None], memory)
        return out.action[:, 0], out.goal[:, 0], out.confidence[:, 0].sigmoid(), out.memory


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


def encoder_onnx(model: CmVae) -> bytes:
    return to_onnx(model.encoder, {"views": (2, *VIEW_SHAPE), "altitude": (1,)}, folder_format.ENCODER_OUTPUTS)


def load_weights(folder: Path) -> tuple[CmVae, Policy]:
    model = CmVae()
    policy = Policy(model.platform_reader)
    try:
        nn.ModuleDict({"cmvae": model, "policy": policy}).load_state_dict(torch.load(folder / WEIGHTS))
    except Exception as error:  # a damaged archive can raise nearly anything
        raise AlightError(
            f"Cannot load {folder / WEIGHTS}: {error}. Name a folder that `alight train` wrote."
        ) from error
    return model.eval(), policy


def export(model: CmVae, policy: Policy, setup: Setup, folder: Path) -> float:
    """Returns the largest difference between ONNX Runtime and PyTorch."""
    folder.mkdir(parents=True, exist_ok=True)
    # Half precision halves the file. Exporting what was saved keeps the two the same networks.
    weights = nn.ModuleDict({"cmvae": model, "policy": policy}).state_dict()
    torch.save({k: v.half() if v.is_floating_point() else v for k, v in weights.items()}, folder / WEIGHTS)
    model, policy = load_weights(folder)
    tick_inputs = {"state": (STATE_SIZE,), "previous": (STATE_SIZE + 3,), "memory": (MEMORY_SIZE,)}
    files = {
        folder_format.ENCODER: encoder_onnx(model),
        folder_format.POLICY: to_onnx(_PolicyTick(policy), tick_inputs, folder_format.POLICY_OUTPUTS),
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
    for name, content in (
        files | {folder_format.MANIFEST: manifest.model_dump_json(indent=2).encode() + b"\n"}
    ).items():
        (folder / name).write_bytes(content)
    difference = largest_difference(folder)
    if not difference < TOLERANCE:
        (folder / folder_format.MANIFEST).unlink()  # so that nothing loads them
        raise AlightError(
            f"The ONNX models in {folder} differ from PyTorch by {difference:.2g}. Train again, in a new folder."
        )
    return difference


@torch.no_grad()
def largest_difference(folder: Path) -> float:
    """Over rendered scenes and whole flights: ONNX tick by tick on its own memory, PyTorch on each sequence at once."""
    (model, policy), models, rng = load_weights(folder), Models(folder), np.random.default_rng(0)
    scenes = render_scenes(rng, models.manifest, 16)
    latent = model.encoder(torch.from_numpy(scenes.views), torch.from_numpy(scenes.altitude))
    drawn = open_network((folder / DECODERS).read_bytes()).run(None, {"latent": latent.numpy()})
    pairs = [(models.encode(scenes.views, scenes.altitude), latent), *zip(drawn, _Decoders(model)(latent), strict=True)]

    flown = ReplayBuffer(4)
    episodes = [training_episode(rng, models.manifest) for _ in range(4)]
    flights = roll_out(episodes, models.manifest.rig, models.files[folder_format.ENCODER], policy)
    flown.add(trace for trace, _ in flights)
    batch = flown.sample(rng, 4)
    out = batch.through(policy)
    before, memory = np.zeros((4, STATE_SIZE), np.float32), np.zeros((4, MEMORY_SIZE), np.float32)
    for tick, state in enumerate(batch["state"].numpy().swapaxes(0, 1)):
        *ours, memory = models.act(state, np.hstack([before, batch["previous_action"][:, tick].numpy()]), memory)
        pairs += zip(ours, (out.action[:, tick], out.goal[:, tick], out.confidence[:, tick].sigmoid()), strict=True)
        before = state
    return float(np.max([np.abs(ours - source.numpy()).max() for ours, source in pairs]))
