"""Fences of awkward shapes, and flights that try to leave them."""

import math

import numpy as np
import shapely

from alight.geometry import as_vector
from alight.link.messages import GUIDED, AutopilotState, Landed, Telemetry
from alight.rig import DEFAULT_RIG
from alight_tools.sim.solids import solid
from alight_tools.sim.vehicle import STEP_S, Airframe, Vehicles
from basestation import Decision, Reason
from basestation.config import CoreConfig
from basestation.core import Core
from basestation.messages import Pad, Sample, Tick
from basestation.supervisor.fence import Fence
from basestation.supervisor.fence_config import FenceConfig

L_SHAPE = [(-3, -3), (4, -3), (4, 0), (0, 0), (0, 3), (-3, 3)]
U_SHAPE = [(-3, -3), (3, -3), (3, 3), (0.05, 3), (0.05, -1), (-0.05, -1), (-0.05, 3), (-3, 3)]  # a thin partition
T_SHAPE = [(-3, 1), (-3, 3), (5, 3), (5, 1), (1.8, 1), (1.8, -3), (0.2, -3), (0.2, 1)]
PILLARS = [
    {"centre_m": (1.2, 0), "diameter_m": 0.05},
    {"centre_m": (-1, 1.2), "diameter_m": 0.5},
    {"centre_m": (2.2, 2.2), "diameter_m": 0.8},  # across the outline
    {"polygon_m": [(-1.5, -1.5), (0.5, -1.5), (0.5, -1.45), (-1.5, -1.45)]},
]
FENCES = {
    "cylinder": FenceConfig(),
    "room": FenceConfig(polygon_m=[(-3, -2), (-3, 2), (3, 2), (3, -2)]),
    "wedge": FenceConfig(polygon_m=[(-2, -2), (6, 0), (-2, 2), (-2, -2)]),
    "L": FenceConfig(polygon_m=L_SHAPE, keep_out=[{"centre_m": (-1.3, -1.3), "diameter_m": 0.3}]),
    "U": FenceConfig(polygon_m=U_SHAPE),
    "T": FenceConfig(polygon_m=T_SHAPE),
    "pillars": FenceConfig(keep_out=PILLARS),
}
IN_THE_AIR = AutopilotState(mode=GUIDED, armed=True, landed=Landed.IN_AIR, attitude=(0, 0, 0), system_id=200)


class HostileAssistant:
    """Worse than any policy could be, since no guard tames it: it answers whatever it is set to, whatever the stick."""

    velocity, terrain = np.zeros(3), None

    def reset(self):
        pass

    let_go = reset

    def step(self, observation, model_late):
        return Decision(self.velocity, Reason.STEERING)


def hostile_flights(config, response, count, seed, most_delay_s=0.2):
    """The least room in each of `count` flights of the core: full speed at a wall, and then lunges at random."""
    rng, fence = np.random.default_rng(seed), Fence(config, DEFAULT_RIG)
    airframes = [
        Airframe(response.delayed(rng.choice([rng.uniform(0, most_delay_s), most_delay_s]))) for _ in range(count)
    ]
    vehicles = Vehicles(airframes, [solid(50, 50, (1, 1, 0))[None]] * count, DEFAULT_RIG, rng.spawn(count))
    starts = (point for point in rng.uniform((-3, -3, 0.8), (6, 3, 2), (count * 100, 3)) if fence.room(point) > 0.2)
    vehicles.position[:] = [next(starts) for _ in range(count)]
    cores = [Core(CoreConfig(policy="classical", fence=config), None) for _ in range(count)]
    for core in cores:
        core.assistant = HostileAssistant()
    wanted, least = rng.choice([-1.2, 1.2, 1.2 * rng.random()], (count, 3)), np.full(count, np.inf)
    for step in range(round(7 / STEP_S)):
        change = rng.random((count, 3)) < 0.005
        wanted[change] = rng.choice([-1.2, -1.2, 0.4, 1.2, 1.2], change.sum())
        wanted[vehicles.position[:, 2] < 1.2, 2] = 1.2
        now, commands = step * STEP_S, []
        for core, velocity, position in zip(cores, wanted, rng.normal(vehicles.position, 3e-4), strict=True):
            core.assistant.velocity = velocity.copy()
            pad = Pad(source="test", hold=step == 5, stick=as_vector(velocity * (step > 5)))
            samples = [Sample(time=now, position=as_vector(position), attitude=(0, 0, 0, 1))]
            telemetry = Telemetry(time=now, autopilot=IN_THE_AIR.model_copy(update={"position": samples[0].position}))
            commands.append(core.step(Tick(time=now, pad=pad, samples=samples, telemetry=telemetry)).command.velocity)
        vehicles.step(np.array(commands))
        least = np.minimum(least, [fence.room(position) for position in vehicles.position])
    return least


def random_room(rng):
    """A star or a union of rectangles, in either winding, with pillars."""
    if rng.random() < 0.5:
        count = rng.integers(5, 20)
        angles = (np.arange(count) + rng.random(count)) * math.tau / count
        corners = np.c_[np.cos(angles), np.sin(angles)] * rng.uniform(1.8, 5, (count, 1))
    else:
        wings = [shapely.box(*-rng.uniform(0.2, 5, 2), *rng.uniform(0.2, 5, 2)) for _ in range(4)]
        corners = shapely.get_coordinates(shapely.union_all([shapely.box(-2, -2, 2, 2), *wings]).exterior)
    centres = [xy for xy in rng.uniform(-4, 4, (6, 2)) if shapely.contains_xy(shapely.Polygon(corners), *xy)]
    zones = [{"centre_m": xy, "diameter_m": rng.uniform(0.02, 0.6)} for xy in centres if math.hypot(*xy) > 1]
    return FenceConfig(polygon_m=corners[:: rng.choice([-1, 1])].tolist(), keep_out=zones)
