"""The paper's five costs (equations 3 to 5), which TD3 minimises."""

import numpy as np

from alight.geometry import Array
from alight_tools.sim.outcome import Outcome
from alight_tools.sim.pilots.base import PERIOD_S
from alight_tools.training.recipe import Costs
from alight_tools.training.rollout import Trace
from basestation.assistant.policy_inputs import ALTITUDE, STICK, VELOCITY

_PAPERS_PERIOD_S = 0.2


def flight_costs(trace: Trace, outcome: Outcome, weights: Costs) -> Array:
    """The cost of each tick's action."""
    touchdown = (outcome.sideways_mps, 0.0, outcome.down_mps)
    velocity = np.vstack([trace.state[1:, VELOCITY], touchdown])
    clearance = np.append((trace.state[:, ALTITUDE][:, 0] - trace.goal[:, 2])[1:], 0.0)
    lowness = np.clip(1 - clearance / weights.threshold_height_m, 0, 1)
    costs = (PERIOD_S / _PAPERS_PERIOD_S) * (
        weights.action_difference * np.linalg.norm(trace.action - trace.state[:, STICK], axis=1)
        + weights.horizontal_speed * lowness * np.square(velocity[:, :2]).sum(axis=1)
        + weights.vertical_speed * lowness * np.square(velocity[:, 2])
    )
    rewarded = outcome.on_a_platform if weights.four_feet_suffice else outcome.safe
    costs[-1] += weights.landing_error * outcome.error_m + weights.safe_position * (-1 if rewarded else 1)
    return costs
