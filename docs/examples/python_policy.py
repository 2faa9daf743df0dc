"""A policy of your own, in plain Python. It takes the platform nearest to where the pilot will come to rest.

python docs/examples/python_policy.py
"""

import numpy as np

from alight_tools.api import evaluate
from basestation import Proposal


class Nearest:
    def __init__(self):
        self.confidence = 0.0

    def propose(self, now, platforms):
        if not len(platforms):
            return Proposal(action=now.stick, goal=now.position, confidence=0.0)
        rest = now.position + 0.9 * now.velocity
        goal = platforms[np.linalg.norm((platforms - rest)[:, :2], axis=1).argmin()]
        self.confidence += 0.3 * (float(now.stick[2] < -0.1) - self.confidence)  # it grows while they push down
        return Proposal(action=now.stick, goal=goal, confidence=self.confidence)  # the guard steers to the goal


def main(landings=40):
    results = {"nearest": evaluate(policy=Nearest, landings=landings), "shipped": evaluate(landings=landings)}
    for name, result in results.items():
        figures = result["assisted"]
        print(f"{name}: {figures['safe_share']:.0%} safe, {figures['mean_duration_s']:.1f} s a landing")
    return results


if __name__ == "__main__":
    main()
