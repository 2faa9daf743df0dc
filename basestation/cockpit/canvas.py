"""The cockpit's colours, type and shapes. Sizes are those of a 1280x720 window, and are drawn sharp at any other."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pygame

from alight.geometry import Array, clamp

Color = tuple[int, int, int]
Point = Array | tuple[float, ...]
Points = Array | Sequence[Point]
Box = tuple[float, float, float, float]  # left, top, width, height
BACKGROUND, PANEL, LINE = (11, 15, 21), (23, 29, 39), (66, 77, 93)
TEXT, QUIET = (238, 242, 247), (158, 170, 186)
PILOT, ASSISTANT, CAUTION, DANGER = (110, 190, 255), (90, 230, 150), (255, 202, 84), (255, 112, 102)
_FAR = 1e4  # pixels; a wild pose must not keep SDL drawing
_KEY_MARGIN = 0.35  # of the type's size
_FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
_HEIGHTS_M, _SHADES = (0.0, 0.03, 0.08, 0.6), np.array([(44, 54, 68), (44, 54, 68), (128, 146, 168), (245, 235, 205)])
_PALETTE = np.stack([np.interp(np.arange(256) / 255, _HEIGHTS_M, shade) for shade in _SHADES.T], 1).astype(np.uint8)


@lru_cache(maxsize=128)
def _font(size: int, bold: bool) -> pygame.font.Font:
    return pygame.font.Font(_FONTS / ("DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"), max(size, 1))


@lru_cache(maxsize=512)
def _rendered(text: str, size: int, bold: bool, color: Color, wrap: int, fit: int) -> pygame.Surface:
    text = text.replace("\0", "")
    if fit and (width := _font(size, bold).size(text)[0]) > fit:
        size = size * fit // width
    return _font(size, bold).render(text, True, color, wraplength=wrap)


@lru_cache(maxsize=128)
def _split_keys(text: str, size: int) -> tuple[list[str], float]:
    """Words and keys by turns, and their width."""
    parts = re.split(r"\[(.+?)]", text)
    words = sum(_font(size, False).size(part)[0] for part in parts[::2])
    return parts, words + sum(_font(size, True).size(key)[0] + 2 * _KEY_MARGIN * size for key in parts[1::2])


def shade_heights(heights: Array) -> Array:
    shades = np.where(np.isnan(heights), len(_PALETTE), np.clip(heights, 0, 1) * 255).astype(np.intp)
    return np.vstack([_PALETTE, np.array(PANEL, np.uint8)]).take(shades, axis=0)


class Picture:
    """(rows, columns, 3) pixels, which are stretched only once however many frames show them."""

    def __init__(self, pixels: Array) -> None:
        self._image = pygame.image.frombuffer(pixels.tobytes(), pixels.shape[1::-1], "RGB")
        self._stretched: pygame.Surface | None = None

    def stretched(self, size: tuple[int, int], like: pygame.Surface) -> pygame.Surface:
        if self._stretched is None or self._stretched.get_size() != size:
            self._stretched = pygame.transform.smoothscale(self._image.convert(like), size)
        return self._stretched


class Canvas:
    """Nothing drawn on one spills outside it."""

    def __init__(self, surface: pygame.Surface, scale: float) -> None:
        self._surface, self._scale = surface, scale
        self.width, self.height = (side / scale for side in surface.get_size())
        self.centre = np.array([self.width, self.height]) / 2

    def part(self, box: Box) -> "Canvas":
        return Canvas(self._surface.subsurface(self._rect(box).clamp(self._surface.get_rect())), self._scale)

    def panel(self, box: Box, title: str) -> "Canvas":
        """Draw a titled panel, and return what is inside it."""
        left, top, width, height = box
        self.box(box, PANEL, radius=8)
        self.text(title, 17, QUIET, bold=True, fit=width - 24, topleft=(left + 12, top + 7))
        return self.part((left + 8, top + 32, width - 16, height - 40))

    def text(
        self,
        text: str,
        size: int,
        color: Color = TEXT,
        bold: bool = False,
        wrap: float = 0,
        fit: float = 0,
        **anchor: Any,
    ) -> pygame.FRect:
        """`wrap` breaks it into lines, and `fit` shrinks it, to a width. The anchor is one of a Rect's points."""
        s = self._scale
        image = _rendered(text, round(size * s), bold, color, round(wrap * s), round(fit * s))
        place = image.get_frect(**{name: self._at(point) for name, point in anchor.items()})
        self._surface.blit(image, place)
        return pygame.FRect(place.x / s, place.y / s, place.w / s, place.h / s)

    def label(self, text: str, size: int, color: Color, **anchor: Any) -> pygame.FRect:
        """Text that stays legible over a picture."""
        place = self.text(text, size, color, bold=True, **anchor)
        self.box(place.inflate(14, 4), BACKGROUND, radius=6)
        return self.text(text, size, color, bold=True, **anchor)

    def keyed_text(self, text: str, size: int, color: Color, midleft: Point, fit: float = 0) -> None:
        """One line, with whatever is in square brackets drawn as a key."""
        parts, width = _split_keys(text, size)
        size = int(size * min(1, fit / width)) if fit else size
        left, middle, margin = midleft[0], midleft[1], _KEY_MARGIN * size
        for n, part in enumerate(parts):
            if n % 2:
                key = self.text(part, size, bold=True, midleft=(left + margin, middle)).inflate(2 * margin, 4)
                self.box(key, QUIET, 1, radius=5)
                left = key.right
            elif part:
                left = self.text(part, size, color, midleft=(left, middle)).right

    def box(self, box: Any, color: Color, stroke: float = 0, radius: float = 0) -> None:
        pygame.draw.rect(self._surface, color, self._rect(box), self._stroke(stroke), round(radius * self._scale))

    def line(self, points: Points, color: Color, stroke: float = 1, closed: bool = False) -> None:
        if len(pixels := self._all(points)) > 1 and self._stroke(stroke) == 1:
            pygame.draw.aalines(self._surface, color, closed, pixels)
        elif len(pixels) > 1:
            for start, end in zip(pixels, pixels[1:] + pixels[:closed], strict=False):
                pygame.draw.aaline(self._surface, color, start, end, self._stroke(stroke))

    def polygon(self, points: Points, color: Color) -> None:
        pygame.draw.polygon(self._surface, color, pixels := self._all(points))
        pygame.draw.aalines(self._surface, color, True, pixels)

    def circle(self, centre: Point, radius: float, color: Color, stroke: float = 0) -> None:
        pygame.draw.aacircle(
            self._surface, color, self._at(centre), min(radius * self._scale, 4000), self._stroke(stroke)
        )

    def pointer(self, tip: Point, size: float, color: Color) -> None:
        """A triangle that points down."""
        self.polygon(np.add(tip, [(0, 0), (-0.6 * size, -size), (0.6 * size, -size)]), color)

    def picture(self, picture: Picture, box: Iterable[float]) -> None:
        place = self._rect(box)
        self._surface.blit(picture.stretched(place.size, self._surface), place)

    def _at(self, point: Point) -> tuple[float, float]:
        x, y = point[0] * self._scale, point[1] * self._scale
        return (x, y) if -_FAR < x < _FAR and -_FAR < y < _FAR else (clamp(x, -_FAR, _FAR), clamp(y, -_FAR, _FAR))

    def _all(self, points: Points) -> list[list[float]]:
        return (np.array(points, float) * self._scale).clip(-_FAR, _FAR).tolist()

    def _rect(self, box: Any) -> pygame.Rect:
        return pygame.Rect([round(each * self._scale) for each in box])

    def _stroke(self, stroke: float) -> int:
        return max(1, round(stroke * self._scale)) if stroke else 0
