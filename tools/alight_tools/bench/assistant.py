"""`Assistant.step`, with two new frames and a policy tick each time, beside bare ONNX Runtime."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from alight_tools.bench.row import Row
from alight_tools.evaluation.conditions import CONDITIONS
from alight_tools.sim.cameras import COLOR_FIELD_DEG, Optics
from alight_tools.sim.flights import Flights
from basestation import Assistant
from basestation.assistant.models import ENCODER, POLICY, Models, open_network

_SIZES, _SEED, _FLIGHTS = ((141, 80), (424, 240), (848, 480)), 8, 3


def measure(folder: Path | None) -> Iterator[Row]:
    models = Models(folder)
    networks = [open_network(models.files[name]) for name in (ENCODER, POLICY)]
    feeds = [{each.name: np.ones((1, *each.shape[1:]), np.float32) for each in net.get_inputs()} for net in networks]
    for size in _SIZES:
        ours, bare = [], []
        for index in range(_FLIGHTS):
            episode = CONDITIONS["arena"](_SEED, index)
            depth, color = Optics(size), Optics(size, COLOR_FIELD_DEG)
            front, back = (camera and replace(camera, depth=depth, color=color) for camera in episode.cameras)
            flights, assistant = Flights([replace(episode, cameras=(front, back))]), Assistant(models)
            while observations := flights.observe():
                began = time.perf_counter()
                velocity = assistant.step(observations[0]).velocity
                ours.append(time.perf_counter() - began)
                flights.advance({0: velocity})
                began = time.perf_counter()
                for network, feed in zip(networks, feeds, strict=True):
                    network.run(None, feed)
                bare.append(time.perf_counter() - began)
        step_ms, floor_ms = 1000 * float(np.median(ours)), 1000 * float(np.median(bare))
        met = step_ms <= min(3 * floor_ms, 1.5)
        yield Row(
            f"Assistant.step, {size[0]}x{size[1]}",
            step_ms,
            "ms",
            floor_ms,
            "bare ONNX Runtime",
            "3 floors, and 1.5",
            met,
        )
