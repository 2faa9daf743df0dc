"""What every training stage shares: checkpoints, progress and curves."""

import io
import math
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from matplotlib.figure import Figure
from rich.console import Console
from rich.progress import Progress

from alight.errors import AlightError
from alight.files import Purpose, check_output, write_file
from alight_tools.output import PLOT, save_figure

_CHECKPOINT = Purpose("a checkpoint", rb"^PK.*done.*seconds.*history")
_CHECKPOINT_S = 60.0
_CURVE_POINTS = 200


class Stage:
    """Counts steps from the last checkpoint. `parts` is everything with a `state_dict` that a step changes."""

    def __init__(self, folder: Path, name: str, total: int, parts: Mapping[str, Any]) -> None:
        self._path, self._name, self._parts = folder / f"{name}.pt", name, parts
        self.total, self.done, self.seconds = total, 0, 0.0
        self._console = Console(stderr=True)
        self._history: list[dict[str, float]] = []
        if self._path.exists():
            with _reading(self._path):
                saved = torch.load(self._path, map_location="cpu")
                self.done = saved["done"]
                self.seconds = saved["seconds"]
                self._history = saved["history"]
                for key, part in parts.items():
                    part.load_state_dict(saved["parts"][key])
        if self.done < self.total:
            check_output(self._path.with_suffix(".png"), PLOT)

    def steps(self) -> Iterator[int]:
        console = self._console
        saved_at = time.monotonic()
        with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
            task = progress.add_task(self._name, total=self.total, completed=self.done)
            while self.done < self.total:
                yield self.done
                self.done += 1
                progress.advance(task)
                if self.done == self.total or time.monotonic() - saved_at > _CHECKPOINT_S:
                    self.seconds += time.monotonic() - saved_at
                    saved_at = time.monotonic()
                    self._save()
                    self.say(self._summary())

    def say(self, text: str) -> None:
        self._console.print(text, soft_wrap=True)

    def log(self, **metrics: float) -> None:
        self._history.append(metrics)

    def anneal(self, optimizer: torch.optim.Optimizer, peak: float, within_step: float = 0.0) -> None:
        """Set this step's learning rate: a short warm-up, then a cosine."""
        progress = (self.done + within_step) / self.total
        for group in optimizer.param_groups:
            group["lr"] = peak * min(1.0, 0.02 + progress / 0.01) * (0.505 + 0.495 * math.cos(math.pi * progress))

    def _curves(self) -> dict[str, torch.Tensor]:
        width = max(1, len(self._history) // _CURVE_POINTS)
        return {
            key: torch.tensor([row[key] for row in self._history]).float().unfold(0, width, width).mean(dim=1)
            for key in self._history[0]
        }

    def _summary(self) -> str:
        figures = ", ".join(f"{key} {curve[-1]:.4g}" for key, curve in self._curves().items())
        run = self._path.parent.name  # several share a terminal in `alight ablate`
        return f"{run}: {self._name} {self.done}/{self.total} in {self.seconds / 60:.1f} min: {figures}"

    def _save(self) -> None:
        parts = {key: part.state_dict() for key, part in self._parts.items()}
        saved = {"done": self.done, "seconds": self.seconds, "history": self._history, "parts": parts}
        write_file(self._path, _CHECKPOINT, serialized(saved))

        curves = self._curves()
        figure = Figure(figsize=(3.2 * len(curves), 2.8), layout="constrained")
        for axes, (key, curve) in zip(figure.subplots(1, len(curves), squeeze=False)[0], curves.items(), strict=True):
            axes.plot(torch.linspace(0, self.done, len(curve)), curve)
            axes.set(title=key, xlabel=f"{self._name} step")
            axes.grid(alpha=0.3)
        save_figure(figure, self._path.with_suffix(".png"))


def serialized(state: Mapping[str, Any]) -> bytes:
    """In memory first, since PyTorch reports a full disk as an internal error."""
    content = io.BytesIO()
    torch.save(state, content)
    return content.getvalue()


@contextmanager
def _reading(checkpoint: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # a damaged archive can raise nearly anything
        raise AlightError(
            f"{checkpoint} is cut short, damaged, or not this run's checkpoint. "
            "Copy it again, or move it away to repeat that stage from its start."
        ) from error


def history(folder: Path, name: str) -> list[dict[str, float]]:
    """What each step of a stage logged."""
    with _reading(path := folder / f"{name}.pt"):
        return torch.load(path, map_location="cpu")["history"]
