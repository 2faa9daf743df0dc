"""The cross-modal variational auto-encoder (section II, figure 3)."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from alight_tools.sim.combined import COMBINED_SHAPE
from alight_tools.training.scenes import ANCHORS_M
from basestation.assistant.views import HEIGHT_UNIT_M, VIEW_SHAPE

LATENT_SIZE = 64
_WIDTHS = (16, 24, 32, 32)


def dense(*widths: int) -> nn.Sequential:
    """Fully connected layers, with nothing after the last."""
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.SiLU()]
    return nn.Sequential(*layers[:-1])


def _convolution(inputs: int, outputs: int, kernel: int, stride: int) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outputs))


class _Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            _convolution(inputs, outputs, 3, stride), nn.ReLU(), _convolution(outputs, outputs, 3, 1)
        )
        self.shortcut = nn.Conv2d(inputs, outputs, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        return functional.relu(self.body(x) + self.shortcut(x))


class Encoder(nn.Module):
    """One narrow DroNet (a 5x5 stem and three residual blocks), shared by both cameras."""

    def __init__(self) -> None:
        super().__init__()
        stem, first, second, third = _WIDTHS
        self.dronet = nn.Sequential(
            _convolution(VIEW_SHAPE[0], stem, 5, 2),
            nn.ReLU(),
            _Residual(stem, first, 2),
            _Residual(first, second, 2),
            _Residual(second, third, 1),
            nn.Flatten(),
        )
        features = third * VIEW_SHAPE[1] * VIEW_SHAPE[2] // 64
        self.fuse = dense(2 * features + 1, 320, 256, 2 * LATENT_SIZE)

    def distribution(self, views: Tensor, altitude: Tensor) -> tuple[Tensor, Tensor]:
        """The latent's mean and log-variance."""
        front, back = self.dronet(views.flatten(0, 1)).unflatten(0, (-1, 2)).unbind(1)
        # Both views share one frame, so their sum is the scene and their difference is what only one camera saw.
        output = self.fuse(torch.cat([(front + back) / 2, (front - back) / 4, 4 * altitude - 4], dim=1)).float()
        return output[:, :LATENT_SIZE], output[:, LATENT_SIZE:] - 5

    def forward(self, views: Tensor, altitude: Tensor) -> Tensor:
        return self.distribution(views, altitude)[0]


class Decoder(nn.Module):
    """Draws one image of the combined projection, at half size and then enlarged."""

    def __init__(self, width: int, unit: float) -> None:
        super().__init__()
        self.unit = unit
        self.layers = dense(LATENT_SIZE, 256, width, COMBINED_SHAPE[0] * COMBINED_SHAPE[1] // 4)

    def forward(self, latent: Tensor) -> Tensor:
        small = self.layers(latent).float().reshape(-1, 1, COMBINED_SHAPE[0] // 2, COMBINED_SHAPE[1] // 2)
        return self.unit * functional.interpolate(small, scale_factor=2, mode="bilinear")[:, 0]


class PlatformDetectionHead(nn.Module):
    """Reads from the latent the platform nearest each anchor: offset x and y, height, and a logit that it is there."""

    anchors: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.layers = dense(LATENT_SIZE, 128, 4 * len(ANCHORS_M))
        self.register_buffer("anchors", functional.pad(torch.from_numpy(ANCHORS_M), (0, 2)), persistent=False)

    def forward(self, latent: Tensor) -> Tensor:
        return self.layers(latent).unflatten(-1, (-1, 4)) * latent.new_tensor([0.3, 0.3, 0.2, 3.0]) + self.anchors

    def sightings(self, latent: Tensor) -> Tensor:
        """What the policy is given: the same in one row, with chances in place of the logits."""
        places, logits = self(latent).split([3, 1], dim=-1)
        return torch.cat([places, logits.sigmoid()], dim=-1).flatten(-2)


class CmVae(nn.Module):
    """The encoder, and the three heads that train its latent."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder()
        self.height_decoder = Decoder(384, HEIGHT_UNIT_M)
        self.safe_decoder = Decoder(256, 4.0)  # logits
        self.platform_reader = PlatformDetectionHead()
