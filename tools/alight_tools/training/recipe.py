"""Every choice of a training run."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from alight.config import ConfigPath, Settings
from alight.rig import Rig
from alight_tools.sim.costs import Costs
from basestation.assistant.models import SHIPPED, Setup

_RENAMED = {"divergence_weight": "kl_weight", "lookahead": "n_step", "target_rate": "tau"}  # since release 0.1


class _StageRecipe(Settings):
    """A stage whose keys once had other names."""

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        renamed = {old: new for old, new in _RENAMED.items() if new not in table}  # beside the new, the old is refused
        return {renamed.get(key, key): value for key, value in table.items()}


class PerceptionRecipe(_StageRecipe):
    """The stage that trains the CM-VAE."""

    steps: int = Field(36_000, ge=0)
    batch: int = Field(64, ge=2)
    learning_rate: float = Field(2e-3, gt=0)
    # Image losses are summed over pixels: as means, the paper's weights collapse the latent.
    height_weight: float = 3.0
    safe_weight: float = 0.5
    kl_weight: float = 0.3
    platform_weight: float = 1200.0
    scenes: Literal["full", "limited", "clean"] = "full"  # limited: 25 materials, 3 lights, 3 sizes. clean: no noise


class Network(Settings):
    """The policy's shape. Only the default can be exported; the others are for `alight ablate`."""

    lstm: bool = True
    # Ours infers the goal in layers of its own, with a loss of its own. The paper's has none; its oracle is told.
    goal: Literal["inferred", "none", "told"] = "inferred"


class ImitationRecipe(Settings):
    """The stage that trains the policy by DAgger."""

    rounds: int = Field(70, ge=0)
    flights: int = Field(192, ge=1)  # a round
    updates: int = Field(200, ge=1)  # a round
    batch: int = Field(32, ge=1)  # whole flights
    learning_rate: float = Field(2e-3, gt=0)
    kept_flights: int = Field(14_000, ge=1)


class Td3Recipe(_StageRecipe):
    """The stage that trains the policy on the paper's costs."""

    rounds: int = Field(40, ge=0)
    flights: int = Field(160, ge=1)  # a round
    updates: int = Field(200, ge=1)  # a round
    batch: int = Field(16, ge=1)  # whole flights
    actor_learning_rate: float = Field(6e-5, gt=0)
    critic_learning_rate: float = Field(1.5e-3, gt=0)
    discount: float = Field(0.995, gt=0, lt=1)  # the paper's 0.99, at half its period
    n_step: int = Field(5, ge=1)  # ticks of real cost in each target
    tau: float = Field(0.05, gt=0, le=1)  # how far the target networks move in each update
    exploration_mps: float = Field(0.12, ge=0)  # at first; it decays
    smoothing_mps: float = Field(0.03, ge=0)  # of the noise on the target's action
    warm_up_share: float = Field(0.35, ge=0, le=1)  # of the rounds, in which only the critics learn
    # The paper's costs allow hard touchdowns and loose centring, so the supervised losses stay. With less of them,
    # it lands sooner but less truly, and descends faster than the guard allows.
    imitation_weight: float = Field(30.0, ge=0)
    vertical_share: float = Field(0.16, ge=0)  # of that weight, for the speed of descent
    critic_knows_goal: bool = True
    kept_flights: int = Field(8000, ge=1)
    validation_flights: int = Field(600, ge=0)  # with none, the result is kept unseen
    costs: Costs = Costs()


class ChoiceRecipe(Settings):
    """The stage that teaches the goal head which platform the recorded people mean."""

    practice: bool = False  # whether practice flights count
    rounds: int = Field(4, ge=1, le=20)
    flights: int = Field(150, ge=1, le=1000)  # a round
    updates: int = Field(500, ge=1)  # a round
    batch: int = Field(1024, ge=1, le=65_536)  # ticks
    learning_rate: float = Field(2e-3, gt=0)
    validation_flights: int = Field(150, ge=1, le=10_000)


_ONLY_THE_CHOICE: dict[str, dict[str, float]] = {
    "perception": {"steps": 0},
    "imitation": {"rounds": 0},
    "td3": {"rounds": 0},
}
_ADAPTING: dict[str, dict[str, float]] = {
    "perception": {"steps": 6000, "learning_rate": 1e-3},
    "imitation": {"rounds": 16, "learning_rate": 8e-4},
    "td3": {"rounds": 0},
}


class Recipe(Setup):
    """A training run: where it starts, and each stage's budget."""

    adapt: bool = False  # go on from the shipped weights, briefly; the default with a rig, a width or recordings
    seed: int = Field(0, ge=0)
    perception_from: ConfigPath | None = None  # a model folder to go on from, in place of random weights
    policy_from: ConfigPath | None = None
    recordings: ConfigPath | None = None  # a folder of flights, whose pilots the simulated ones are fitted to
    crowded_share: float = Field(0.5, ge=0, le=1)  # of the policy's flights, which are among crowded platforms
    perception: PerceptionRecipe = PerceptionRecipe()
    network: Network = Network()
    imitation: ImitationRecipe = ImitationRecipe()
    td3: Td3Recipe = Td3Recipe()
    choice: ChoiceRecipe = ChoiceRecipe()  # runs only with recordings

    @model_validator(mode="before")
    @classmethod
    def _adapting(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        other_setup = bool(given.keys() & Setup.model_fields)
        recorded = given.get("recordings") is not None
        if given.get("adapt", other_setup or recorded) is not True:
            return given
        budgets = _ONLY_THE_CHOICE if recorded and not other_setup else _ADAPTING
        stages = {name: short | own for name, short in budgets.items() if isinstance(own := given.get(name, {}), dict)}
        start = given.get("perception_from") or given.get("policy_from") or SHIPPED  # a policy suits its own encoder
        return {"adapt": True, "perception_from": start, "policy_from": start} | given | stages

    @model_validator(mode="after")
    def _sees(self) -> Self:
        if not (self.perception.steps or self.perception_from):
            raise ValueError(
                "with perception.steps = 0 the encoder stays random; name a model folder in perception_from"
            )
        return self

    @field_validator("rig")
    @classmethod
    def _undelayed(cls, rig: Rig) -> Rig:
        """Simulated frames are stamped truly, so a delay that was calibrated on the real drone would misplace them."""
        cameras = {name: mount.model_copy(update={"delay_s": 0.0}) for name, mount in rig.cameras.items()}
        return rig.model_copy(update={"cameras": cameras})
