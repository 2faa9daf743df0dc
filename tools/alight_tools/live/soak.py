"""Continuous demo landings with random faults."""

import logging
import shutil
import tempfile
import threading
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from alight_tools.live.demo import DemoPlan, run_demo
from alight_tools.live.faults import PlannedFault, possible_faults
from basestation.course.scoring import SAFE_DOWN_MPS

log = logging.getLogger(__name__)
_FAULTY_SHARE = 0.7
_MAX_GROWTH_MB = 25.0
# A restart would hide a leak, so the base station is killed only in the first of five equal parts.
# The companion restarts with each battery, as the real one does.
_RESTARTS_UNTIL, _FLIGHT_S = 0.2, 20.0


def soak(minutes: float, seed: int, models: Path | None, stop: threading.Event) -> tuple[dict[str, Any], bool]:
    """The findings, and whether they pass. A service that crashes ends it with an error."""
    rng, planned = np.random.default_rng([seed, 2]), 0

    def next_faults() -> list[PlannedFault]:
        nonlocal planned
        planned += 1
        spared = ["person"]  # the soak is about the system's own faults
        if planned * _FLIGHT_S > _RESTARTS_UNTIL * 60 * minutes:
            spared.append("basestation")
        name = str(
            rng.choice([name for name in possible_faults(human=False, window=False, sitl=False) if name not in spared])
        )
        whens: list[str | float] = ["cruise", "descent", rng.uniform(0, 6)]
        lasts_s = float(np.exp(rng.uniform(np.log(0.1), np.log(8))))
        return [PlannedFault(name, whens[rng.integers(3)], lasts_s)] * (rng.random() < _FAULTY_SHARE)

    folder = Path(tempfile.mkdtemp(prefix="alight-soak-"))
    log.info("recording to %s, which is kept unless it passes", folder)
    plan = DemoPlan(
        folder, landings=None, seed=seed, models=models, duration_s=60 * minutes, faults_for_each_flight=next_faults
    )
    flown = run_demo(plan, stop)
    memory = {
        name: _by_quarter([each[name] for each in flown["memory_mb"] if name in each])
        for name in ("basestation", "companion")
    }
    findings = {
        "landings": dict(Counter(landing["result"] for landing in flown["landings"])),
        "faults": dict(Counter(fault["name"] for fault in flown["faults"])),
        "memory_mb_by_quarter": memory,
        **{key: flown[key] for key in ("battery_swaps", "left_fence", "hardest_contact_mps", "most_drag_m", "problem")},
    }
    flat = all(len(quarters) < 4 or quarters[3] - quarters[1] < _MAX_GROWTH_MB for quarters in memory.values())
    if not flat or flown["left_fence"] or flown["problem"] or flown["hardest_contact_mps"] >= SAFE_DOWN_MPS:
        return findings | {"recordings": str(folder)}, False
    shutil.rmtree(folder)
    return findings, True


def _by_quarter(values: list[float]) -> list[float]:
    return [float(part.max()) for part in np.array_split(np.array(values), 4) if len(part)]
