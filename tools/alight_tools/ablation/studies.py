"""The three studies: each variant's recipe, and what the paper found for it."""

from typing import NamedTuple

from pydantic import Field

from alight.config import Settings
from alight_tools.evaluation.sweep import SWEEP_SIZE
from alight_tools.training.recipe import Recipe
from basestation.assistant.models import SHIPPED

MAX_SEEDS = 1000
MEASURED_ON = ("sweep", "staggered")  # the paper's task, and one in which the nearest platform is often the wrong one
# A landing's cost must reach the earlier ticks within few updates, or a policy without goal layers learns to hover.
_FAST_TARGETS = {"n_step": 8, "tau": 0.15}
_FROM_SCRATCH = {"actor_learning_rate": 4e-4, "exploration_mps": 0.3, "smoothing_mps": 0.08, "warm_up_share": 0.08}


class Budget(Settings):
    """How much training and evaluation each run gets."""

    perception_steps: int = Field(2000, ge=1, le=10_000_000)
    scenes: int = Field(2000, ge=1, le=20_000)  # held out, to measure each CM-VAE
    rounds: int = Field(40, ge=2, le=10_000)  # of TD3
    flights: int = Field(48, ge=1, le=2000)  # a round
    updates: int = Field(200, ge=1, le=100_000)  # a round
    batch: int = Field(8, ge=1, le=1000)  # whole flights
    landings: int = Field(SWEEP_SIZE, ge=1, le=10 * SWEEP_SIZE)  # in each condition that measures a policy


class Variant(NamedTuple):
    """One arm of a study."""

    title: str
    paper: str
    perception: dict = {}  # noqa: RUF012 (never changed)
    network: dict = {}  # noqa: RUF012
    td3: dict = {}  # noqa: RUF012
    costs: dict = {}  # noqa: RUF012


STUDIES: dict[str, dict[str, Variant]] = {
    "perception": {
        "full": Variant("Full randomisation", "0.035 m"),
        "limited": Variant("Limited: 25 textures", "0.039 m", perception={"scenes": "limited"}),
        "clean": Variant("No noise", "0.051 m", perception={"scenes": "clean"}),
    },
    "architecture": {
        "proposed": Variant("LSTM, critic with the goal", "0.053 m"),
        "no-lstm": Variant("No LSTM", "0.062 m", network={"lstm": False}),
        "no-critic-goal": Variant("Critic without the goal", "0.109 m", td3={"critic_knows_goal": False}),
        "oracle": Variant("Oracle", "0.042 m", network={"goal": "told"}),
    },
    "costs": {
        "all": Variant("All five costs", "0.053 m"),
        "no-landing-error": Variant(
            "No landing error", "novices land on the wrong platform", costs={"landing_error": 0}
        ),
        "no-safe-position": Variant("No safe position", "more error, less success", costs={"safe_position": 0}),
        "no-horizontal-speed": Variant(
            "No horizontal speed", "too fast; error unchanged", costs={"horizontal_speed": 0}
        ),
        "no-vertical-speed": Variant("No vertical speed", "too fast; error unchanged", costs={"vertical_speed": 0}),
    },
}


class Run(NamedTuple):
    """One variant with one seed."""

    study: str
    variant: str
    seed: int

    @property
    def name(self) -> str:
        """Its folder. The two studies of policies share their baseline, which is trained once."""
        baseline = (self.study, self.variant) == ("costs", "all")
        return f"architecture/proposed-{self.seed}" if baseline else f"{self.study}/{self.variant}-{self.seed}"

    def recipe(self, budget: Budget) -> Recipe:
        """The policies imitate nothing and have no goal layers: either would hand them the goal past the critic."""
        variant, settings = STUDIES[self.study][self.variant], {"seed": self.seed, "imitation": {"rounds": 0}}
        if self.study == "perception":
            return Recipe.model_validate(
                settings | {"perception": {"steps": budget.perception_steps, **variant.perception}}
            )
        td3 = budget.model_dump(include={"rounds", "flights", "updates", "batch"}) | {"validation_flights": 0}
        # Our own safe-position cost also punishes speed and a wrong platform, which would hide the others' absence.
        costs = {"costs": {"four_feet_suffice": True} | variant.costs}
        policy = {
            "network": {"goal": "none"} | variant.network,
            "td3": td3 | _FAST_TARGETS | _FROM_SCRATCH | costs | variant.td3,
        }
        return Recipe.model_validate(settings | policy | {"perception_from": SHIPPED, "perception": {"steps": 0}})
