"""The reference replay: what today's core commands when it is given the inputs of one stored flight.

In reference.mcap, the simulated pilot stops short of platform 8 and pulls back slightly while descending. It is of
format 1, with frames at 5 Hz while the pilot flies. After a change that is meant to alter the commands, run
`python tests/support/reference.py`, read the difference in reference-commands.csv, and give the reason in the commit.
"""

import csv

from basestation.assistant.models import Models
from basestation.core import Core
from basestation.recording.reader import Recording
from places import STORED

FLIGHT = STORED / "reference.mcap"
COMMANDS = STORED / "reference-commands.csv"
POLICIES = "learned", "classical"
_EVERY_TICKS = 5


def commands(policy):
    recording = Recording(FLIGHT)
    core = Core(recording.config.model_copy(update={"policy": policy}), Models() if policy == "learned" else None)
    for number, (tick, flown) in enumerate(recording.steps()):
        output = core.step(tick, flown)
        if flown.armed and number % _EVERY_TICKS == 0:
            velocity = [f"{speed:z.3f}" for speed in output.command.velocity]
            yield [policy, str(number), output.phase.name.lower(), output.command.request.value, *velocity]


if __name__ == "__main__":
    with COMMANDS.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["policy", "tick", "phase", "request", "x_mps", "y_mps", "z_mps"])
        for policy in POLICIES:
            writer.writerows(commands(policy))
