"""The keyboard as a stick."""

from collections.abc import Sequence
from uuid import uuid4

import numpy as np
import pygame

from alight.geometry import as_vector
from basestation.messages import BUTTONS, Pad

_TOP_MPS, _RAMP_S = 0.5, 0.5  # slow enough that a key press is never a firm push
_AXES = ((pygame.K_UP, pygame.K_DOWN), (pygame.K_LEFT, pygame.K_RIGHT), (pygame.K_w, pygame.K_s))
_BUTTONS = dict(zip(BUTTONS, (pygame.K_t, pygame.K_SPACE, pygame.K_l, pygame.K_m), strict=True))
HELP = (
    ("R", "←↑↓→", "move"),
    ("L", "W S", "up, down"),
    ("A", "T", "take off (keep pressed)"),
    ("B", "Space", "hold"),
    ("X", "L", "land"),
    ("Y", "M", "mode"),
    ("", "V", "void"),
    ("", "Tab", "view"),
)


class Keyboard:
    def __init__(self) -> None:
        self._stick = np.zeros(3)
        self._source = f"keyboard {uuid4().hex[:4]}"  # so that two windows are two sources

    def read(self, held: Sequence[bool], tapped: set[int], elapsed_s: float, focused: bool = True) -> Pad:
        """`tapped` holds the keys pressed since the last call, which may already be up again."""
        direction = np.array([held[more] - held[less] for more, less in _AXES])
        speed = np.maximum(self._stick * direction, 0) + _TOP_MPS * elapsed_s / _RAMP_S
        self._stick = direction * np.minimum(speed, _TOP_MPS)
        buttons = {name: held[key] or key in tapped for name, key in _BUTTONS.items()}
        return Pad(source=self._source, stick=as_vector(self._stick), unfocused=not focused, **buttons)
