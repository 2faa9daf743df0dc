"""The cockpit's colours, type and panels."""

from functools import cache

import numpy as np
import pygame

from alight.geometry import Array

Color = tuple[int, int, int]
BACKGROUND, PANEL, LINE = (13, 17, 23), (24, 30, 39), (62, 72, 86)
TEXT, QUIET = (235, 240, 245), (150, 162, 176)
PILOT, ASSISTANT, CAUTION, DANGER = (110, 190, 255), (90, 225, 150), (255, 200, 80), (255, 110, 100)
_HEIGHTS_M, _SHADES = (0.0, 0.03, 0.08, 0.6), np.array([(44, 54, 68), (44, 54, 68), (128, 146, 168), (245, 235, 205)])
_PALETTE = np.stack([np.interp(np.arange(256) / 255, _HEIGHTS_M, shade) for shade in _SHADES.T], axis=1).astype(
    np.uint8
)


@cache
def _font(size: int) -> pygame.font.Font:
    return pygame.font.Font(None, size)


def write(
    surface: pygame.Surface, text: str, size: int, color: Color = TEXT, wrap: int = 0, **anchor: object
) -> pygame.Rect:
    image = _font(size).render(text.replace("\0", ""), True, color, wraplength=wrap)
    return surface.blit(image, image.get_rect(**anchor))


def panel(surface: pygame.Surface, area: pygame.Rect, title: str) -> pygame.Surface:
    """Draw a titled panel, and return the surface inside it."""
    pygame.draw.rect(surface, PANEL, area, border_radius=8)
    write(surface, title, 22, QUIET, topleft=(area.x + 12, area.y + 9))
    return surface.subsurface((area.x + 10, area.y + 32, area.w - 20, area.h - 42))


def picture(pixels: Array, size: tuple[int, int]) -> pygame.Surface:
    """(rows, columns, 3) pixels, scaled."""
    return pygame.transform.scale(pygame.surfarray.make_surface(pixels.swapaxes(0, 1)), size)


def shade_heights(heights: Array) -> Array:
    pixels = _PALETTE[(np.clip(np.nan_to_num(heights), 0, 1) * 255).astype(np.uint8)]
    pixels[np.isnan(heights)] = PANEL
    return pixels
