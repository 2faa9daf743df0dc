"""The base station acts on an input as it comes, at a rate that stays bounded."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from basestation.messages import TICK_S, Pad
from basestation.pacing import Pacer

STEP_S = 0.0005


def tick_times(seconds, pad_at=lambda step: None, frame_steps=()):
    pacer, times = Pacer(), []
    for step in range(round(seconds / STEP_S)):
        if step in frame_steps:
            pacer.note_frame()
        pacer.note_controls(filter(None, [pad_at(step)]))
        if pacer.due(step * STEP_S):
            times.append(step * STEP_S)
    return np.array(times)


def test_a_resting_stick_s_noise_adds_no_ticks():
    rng = np.random.default_rng(0)
    times = tick_times(1, lambda _: Pad(source="pad", stick=tuple(rng.uniform(-0.005, 0.005, 3))))
    assert 50 <= len(times) <= 54


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(30, 190), st.sampled_from([{"stick": (0.1, 0, 0)}, {"hold": True}]))
def test_a_change_of_the_controls_is_acted_on_within_3_ms(moved_at, change):
    times = tick_times(0.1, lambda step: Pad(source="pad", **(change if step >= moved_at else {})))
    assert times[times >= moved_at * STEP_S][0] - moved_at * STEP_S < 0.003


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.sets(st.integers(0, 390), max_size=24))
def test_no_frame_waits_and_no_thumb_floods_it(frame_steps):
    times = tick_times(0.2, lambda step: Pad(source="pad", stick=(step % 2, 0, 0)), frame_steps)
    assert all(times[times >= step * STEP_S][0] - step * STEP_S < 0.003 for step in frame_steps)
    assert len(times) <= 21 + len(frame_steps) and np.diff(times).max() <= TICK_S + STEP_S
