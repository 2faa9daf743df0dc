"""How well does the assistant land a pilot of your own? This one always aims about 0.4 m too far.

python docs/examples/own_pilot.py
"""

import numpy as np

from alight_tools.api import evaluate


class Overshooter:
    def __init__(self, goal, rng):
        self.aim = goal[:2] + rng.normal((0.4, 0.0), 0.04)
        self.descending = False

    def stick(self, position, velocity, flown):
        to_go = self.aim - position[:2]
        self.descending |= np.linalg.norm(to_go) < 0.1 and np.linalg.norm(velocity) < 0.15
        if self.descending:
            return [0.0, 0.0, -0.5]
        return [*np.clip(to_go - 0.3 * velocity[:2], -0.8, 0.8), 0.0]


def main(landings=40):
    result = evaluate(pilot=Overshooter, landings=landings)
    for system in ("unassisted", "assisted"):
        print(f"{system}: {result[system]['safe_share']:.0%} safe, error {result[system]['mean_error_m']:.3f} m")
    return result


if __name__ == "__main__":
    main()
