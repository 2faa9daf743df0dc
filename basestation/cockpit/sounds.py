"""Tells a crew that is not looking at the screen that the drone is ready, or in trouble."""

import numpy as np
import pygame

from basestation.messages import Output

_RATE_HZ, _NOTE_S = 22050, 0.14


def _melody(*pitches_hz: float) -> pygame.mixer.Sound:
    times = np.arange(int(_RATE_HZ * _NOTE_S)) / _RATE_HZ
    notes = [np.sin(2 * np.pi * pitch * times) * np.hanning(len(times)) ** 0.3 for pitch in pitches_hz]
    return pygame.mixer.Sound(buffer=(np.concatenate(notes) * 16000).astype(np.int16).tobytes())


class Sounds:
    def __init__(self) -> None:
        self.problem = ""
        self._ready, self._troubles = False, set[str]()
        try:
            pygame.mixer.init(_RATE_HZ, -16, 1, allowedchanges=0)
            self._chime, self._alarm = _melody(523, 659, 784), _melody(988, 622, 988, 622)
        except pygame.error:
            self.problem = "No sound: check the speaker"

    def update(self, output: Output, connected: bool) -> None:
        troubles = {alert.name for alert in output.alerts if alert.urgent} | (
            {"silent"} if output.armed and not connected else set()
        )
        if not self.problem and troubles - self._troubles:
            self._alarm.play()
        elif not self.problem and output.ready and not self._ready:
            self._chime.play()
        self._ready, self._troubles = output.ready, troubles
