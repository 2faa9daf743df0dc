"""Measures and draws the CM-VAE's reconstructions of scenes that it has never seen."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from alight.geometry import Array
from alight_tools.output import save_figure
from alight_tools.training.scenes import Scenes, render_scenes
from basestation.assistant.models import Models
from basestation.assistant.views import HEIGHT_UNIT_M

_STREAM = 101  # training draws from lower streams
_SHOWN = 6


def measure_perception(models: Models, seed: int, count: int, picture: Path | None = None) -> dict[str, float]:
    scenes = render_scenes(np.random.default_rng([seed, _STREAM]), models.manifest, count)
    height, safe = models.reconstruct(scenes.views, scenes.altitude)
    if picture:
        _draw(scenes, height, safe, picture)
    predicted, true = safe > 0.5, scenes.safe > 0
    return {
        "scenes": count,
        "depth_error_m": float(np.abs(height - scenes.height).mean()),
        "bare_floor_error_m": float(np.abs(scenes.height).mean()),  # of a model that saw nothing
        "safe_iou": float((predicted & true).sum() / max((predicted | true).sum(), 1)),
    }


def _draw(scenes: Scenes, height: Array, safe: Array, path: Path) -> None:
    seen = np.where(scenes.views[:, :, 1] > 0, scenes.views[:, :, 0] * HEIGHT_UNIT_M, np.nan)
    columns = {
        "front camera, from above": (seen[:, 0], 0.4),
        "back camera, from above": (seen[:, 1], 0.4),
        "true height": (scenes.height, 0.4),
        "drawn height": (height, 0.4),
        "true safe-to-land": (scenes.safe, 1.0),
        "drawn safe-to-land": (safe, 1.0),
    }
    shown = np.linspace(0, len(height) - 1, _SHOWN).astype(int)
    figure = Figure(figsize=(2.2 * len(columns), 1.35 * _SHOWN), layout="constrained")
    for panels, (title, (images, top)) in zip(figure.subplots(_SHOWN, len(columns)).T, columns.items(), strict=True):
        panels[0].set_title(title, fontsize=10)
        for axes, image in zip(panels, images[shown], strict=True):
            axes.imshow(image, vmin=0, vmax=top)
            axes.set(xticks=[], yticks=[])
    save_figure(figure, path, dpi=75)
