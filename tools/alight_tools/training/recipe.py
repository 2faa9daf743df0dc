"""Every choice of a training run."""

from pydantic import Field

from alight.config import Settings
from alight.rig import Rig


class PerceptionRecipe(Settings):
    steps: int = Field(24_000, ge=0)
    batch: int = Field(64, ge=2)
    learning_rate: float = Field(2e-3, gt=0)
    # Image losses are summed over pixels: as means, the paper's weights collapse the latent.
    height_weight: float = 3.0
    safe_weight: float = 0.5
    divergence_weight: float = 0.3
    platform_weight: float = 500.0


class ImitationRecipe(Settings):
    rounds: int = Field(60, ge=0)
    flights: int = Field(192, ge=1)  # a round
    updates: int = Field(220, ge=1)  # a round
    batch: int = Field(32, ge=1)  # whole flights
    learning_rate: float = Field(2e-3, gt=0)
    kept_flights: int = Field(8000, ge=1)


class Recipe(Settings):
    seed: int = Field(0, ge=0)
    rig: Rig = Rig()
    perception: PerceptionRecipe = PerceptionRecipe()
    imitation: ImitationRecipe = ImitationRecipe()
