"""The keyboard as a stick."""

from collections.abc import Sequence
from uuid import uuid4

import numpy as np
import pygame

from alight.geometry import as_vector, clamp
from alight.rig import MAX_SPEED_MPS
from basestation.messages import DIRECTIONS, Pad

_GENTLE_MPS, _RAMP_S = 0.5, 0.5  # slow enough that a key alone is never a firm push
_FIRM_MPS = 1.0
_AXES = ((pygame.K_UP, pygame.K_DOWN), (pygame.K_LEFT, pygame.K_RIGHT), (pygame.K_w, pygame.K_s))
_ARROWS = dict(zip(DIRECTIONS, (pygame.K_UP, pygame.K_DOWN, pygame.K_LEFT, pygame.K_RIGHT), strict=True))
_BUTTONS = {
    "take_off": pygame.K_t,
    "hold": pygame.K_SPACE,
    "land": pygame.K_l,
    "mode": pygame.K_m,
    "refuse": pygame.K_r,
}


class Keyboard:
    """With Shift, a key is a firm push at once. With C, the arrows are the direction pad."""

    def __init__(self, top_speed_mps: float = MAX_SPEED_MPS) -> None:
        self._firm_mps = clamp(top_speed_mps, _GENTLE_MPS, _FIRM_MPS)
        self._stick = np.zeros(3)
        self._choosing: set[int] = set()  # arrows that were pressed with C; they do not fly until they are released
        self._c_was_held = False
        self._source = f"keyboard {uuid4().hex[:4]}"  # so that two windows are two sources

    def read(self, held: Sequence[bool], tapped: set[int], elapsed_s: float, focused: bool = True) -> Pad:
        """`tapped` holds the keys pressed since the last call, which may already be up again."""

        def down(key: int) -> bool:
            return held[key] or key in tapped

        self._choosing = {key for key in self._choosing if held[key]}
        if down(pygame.K_c) or self._c_was_held:  # a quick hand lets C go before this call sees the arrow
            self._choosing |= tapped & set(_ARROWS.values())
        self._c_was_held = held[pygame.K_c]
        flying = {key: held[key] and key not in self._choosing for keys in _AXES for key in keys}
        direction = np.array([flying[more] - flying[less] for more, less in _AXES])
        ramped = np.maximum(self._stick * direction, 0) + _GENTLE_MPS * elapsed_s / _RAMP_S
        speed = np.minimum(ramped, _GENTLE_MPS)
        if held[pygame.K_LSHIFT] or held[pygame.K_RSHIFT]:
            speed[:2] = self._firm_mps
            if direction[2] > 0:  # never down, or overruling a descent would turn it into a dive
                speed[2] = self._firm_mps
        self._stick = direction * speed
        buttons = {name: down(key) for name, key in _BUTTONS.items()}
        buttons |= {name: key in self._choosing for name, key in _ARROWS.items()}
        return Pad(source=self._source, stick=as_vector(self._stick), unfocused=not focused, **buttons)
