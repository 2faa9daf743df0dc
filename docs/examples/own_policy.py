"""A model folder of your own: the shipped encoder, and a policy that picks the platform nearest the drone.

python docs/examples/own_policy.py my-models
alight evaluate --system shipped --models my-models
"""

import shutil
import sys
from pathlib import Path

import torch

from alight_tools.training.export import load_weights, to_onnx
from basestation.assistant.models import POLICY_OUTPUTS, SHIPPED, Manifest, Models
from basestation.assistant.policy_inputs import LATENT, STICK


class NearestPlatform(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.reader = load_weights(SHIPPED)[0].platform_reader

    def forward(self, state, previous, memory):
        stick = state[:, STICK]
        goal = self.reader(state[:, LATENT])[:, 0, :3]  # the first anchor is the drone itself
        descending = (torch.maximum(stick[:, 2:], previous[:, STICK][:, 2:]) < -0.1).float()
        confidence = 0.5 * memory + 0.5 * descending
        return stick + 0.0, goal, confidence, confidence + 0.0  # its action is the stick: the guard does the steering


def write_models(folder):
    folder.mkdir()  # a new one, so that no other models are overwritten
    latent = Models().manifest.latent_size
    inputs = {"state": (10 + latent,), "previous": (13 + latent,), "memory": (1,)}
    (folder / "policy.onnx").write_bytes(to_onnx(NearestPlatform(), inputs, POLICY_OUTPUTS))
    shutil.copy(SHIPPED / "encoder.onnx", folder)
    (folder / "manifest.json").write_text(Manifest(latent_size=latent, memory_size=1).model_dump_json())


if __name__ == "__main__":
    write_models(Path(sys.argv[1]))
