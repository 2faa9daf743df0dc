"""The paper's five costs (equations 3 to 5), which TD3 minimises."""

from typing import Annotated

import numpy as np

from alight.config import Settings
from alight.geometry import Array
from alight.units import metres
from alight_tools.sim.outcome import Outcome
from alight_tools.sim.pilots.base import PERIOD_S

PAPERS_PERIOD_S = 0.2


class Costs(Settings):
    """The paper's k0 to k4. It omits the threshold height."""

    action_difference: float = 0.375
    landing_error: float = 12.0
    safe_position: float = 5.0
    horizontal_speed: float = 40.0
    vertical_speed: float = 3.5
    threshold_height_m: Annotated[float, metres(0.05, 3)] = 0.4
    # As in the paper, four feet on any platform earn the safe-position reward. Its speed costs are nearly flat around
    # its own limit of 0.6 m/s, so many touchdowns are then too fast. By default only a safe landing earns it.
    four_feet_suffice: bool = False

    def of_flight(
        self, difference: Array, velocity: Array, clearance: Array, outcome: Outcome, period_s: float = PERIOD_S
    ) -> Array:
        """The cost of each tick's action. `difference` is the action less the stick; the clearance is over the goal."""
        velocity = np.vstack([velocity[1:], (outcome.sideways_mps, 0.0, outcome.down_mps)])
        costs = self.of_ticks(difference, velocity, np.append(clearance[1:], 0.0), period_s)
        costs[-1] += self.of_ending(outcome)
        return costs

    def of_ticks(self, difference: Array, velocity: Array, clearance: Array, period_s: float) -> Array:
        """The three running costs, a row for each action, from the velocity and the clearance that it led to."""
        lowness = np.clip(1 - clearance / self.threshold_height_m, 0, 1)
        return (period_s / PAPERS_PERIOD_S) * (
            self.action_difference * np.linalg.norm(difference, axis=1)
            + self.horizontal_speed * lowness * np.square(velocity[:, :2]).sum(axis=1)
            + self.vertical_speed * lowness * np.square(velocity[:, 2])
        )

    def of_ending(self, outcome: Outcome) -> float:
        """The landing-error and safe-position costs."""
        rewarded = outcome.on_a_platform if self.four_feet_suffice else outcome.safe
        return self.landing_error * outcome.error_m + self.safe_position * (-1 if rewarded else 1)


PAPERS_COSTS = Costs(four_feet_suffice=True)
