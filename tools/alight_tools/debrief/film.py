"""Draws a recording as the pilot's cockpit showed it, with no display: a still picture or an animation."""

from pathlib import Path

import numpy as np
import pygame
from PIL import Image, PngImagePlugin

from alight.errors import AlightError
from alight.files import Purpose, check_output, replacing
from alight_tools.debrief.playback import Playback
from basestation.assistant.decision import Reason
from basestation.cockpit import cockpit, screen
from basestation.messages import Phase
from basestation.recording.reader import Recording

_FILM_SIZE, _FRAME_S, _MAX_LENGTH_S = (960, 540), 0.12, 20.0
_MARK = b"Drawn by alight replay"
_FILM = Purpose("a picture of the cockpit", _MARK)


def film(path: Path, out: Path) -> None:
    """A .gif shows the pilot's flying, or its last 20 s. A .png shows the assistant's last steering."""
    if out.suffix.lower() not in (".gif", ".png"):
        raise AlightError(f"{out} is neither a .gif nor a .png. Name one of those.")
    check_output(out, _FILM)
    playback = Playback(Recording(path))
    still = out.suffix.lower() == ".png"

    def last(text: str, otherwise: float) -> float:
        return max((event.time for event in playback.events if event.text == text), default=otherwise)

    end = last(Phase.SETTLE, playback.end) + 0.5
    flying_from = min((event.time for event in playback.events if event.text == Phase.FLYING), default=playback.start)
    start = max(flying_from, end - _MAX_LENGTH_S)
    pygame.font.init()
    surface, pictures = pygame.Surface(screen.SIZE if still else _FILM_SIZE), list[Image.Image]()
    for time in np.arange(start, last(Reason.STEERING, end) + 0.3 if still else end, _FRAME_S).tolist() or [start]:
        playback.go_to(time)
        cockpit.draw(surface, playback.scene, bool(playback.recording.header.briefing.platforms) and not still, [])
        picture = Image.frombytes("RGB", surface.get_size(), pygame.image.tobytes(surface, "RGB"))
        pictures = [picture] if still else [*pictures, picture]
    with replacing(out, _FILM, "wb") as file:
        if still:
            text = PngImagePlugin.PngInfo()
            text.add_text("Comment", _MARK)
            pictures[0].save(file, "png", optimize=True, pnginfo=text)
            return
        # One palette, so that only what moves is stored again.
        palette = Image.fromarray(
            np.vstack([np.array(each) for each in pictures[:: max(1, len(pictures) // 6)]])
        ).quantize(128, Image.Quantize.FASTOCTREE)
        first, *rest = (picture.quantize(palette=palette, dither=Image.Dither.NONE) for picture in pictures)
        first.save(
            file,
            "gif",
            save_all=True,
            append_images=rest,
            duration=1000 * _FRAME_S,
            loop=0,
            optimize=True,
            comment=_MARK,
        )
