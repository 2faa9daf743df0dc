"""Tones and short phrases, so that the pilot can keep their eyes on the drone."""

import io
import shutil
import subprocess
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache

import numpy as np
import pygame

from basestation.cockpit import words
from basestation.cockpit.announcer import Announcer
from basestation.cues import Cue, Cues
from basestation.display import Display

RATE_HZ = 22050
_NOTE_S, _SAY_AGAIN_S = 0.13, 4.0
_VOICE = "espeak-ng"


def tone(cue: Cue) -> pygame.mixer.Sound:
    phases = 2 * np.pi * np.arange(int(RATE_HZ * _NOTE_S)) / RATE_HZ
    # The overtone carries a low note through a small speaker and the propellers' noise.
    notes = [
        (np.sin(hz * phases) + 0.3 * np.sin(3 * hz * phases)) * np.hanning(len(phases)) ** 0.3 for hz in cue.pitches_hz
    ]
    return pygame.mixer.Sound(buffer=(np.concatenate(notes) * 13000).astype(np.int16).tobytes())


@lru_cache(maxsize=256)
def _synthesise(phrase: str) -> bytes:
    """A WAV file, or nothing. The phrase goes by standard input, since it may hold a name that a user typed."""
    voice = subprocess.run([_VOICE, "--stdout", "-v", "en", "-s", "185"], input=phrase.encode(), capture_output=True)
    return voice.stdout


class Sounds:
    """Plays the cues and speaks, without ever making the window wait."""

    def __init__(self, says_choice: bool = True) -> None:
        self.announcer = Announcer(says_choice)
        self.problem = "" if shutil.which(_VOICE) else f"No speech: install {_VOICE}"
        self._voice = None if self.problem else ThreadPoolExecutor(1)
        self._cues, self._tones = Cues(), dict[Cue, pygame.mixer.Sound]()
        self._true: list[str] = []
        self._to_say: dict[str, Future[bytes]] = {}
        self._said_at: dict[str, float] = {}
        try:
            pygame.mixer.init(RATE_HZ, -16, 1, allowedchanges=0)
            self._tones = {cue: tone(cue) for cue in Cue}
        except pygame.error:
            self.problem = "No sound: check the speaker"

    def update(self, display: Display, connected: bool, asked: Sequence[str] = ()) -> None:
        """`asked` is what a questionnaire says now."""
        if not self._tones:
            return
        cues = self._cues.update(display.output, display.aids)
        if connected:
            phrases = [*self._phrases(display), *asked]
        else:
            phrases = [words.SILENT_STATION] if display.output.armed else []
        for phrase in asked:  # an answer is said again whenever the marker comes back to it
            self._said_at.pop(phrase, None)
        if words.SILENT_STATION in phrases and phrases != self._true:
            cues = [Cue.ALARM]
        if cues:
            pygame.mixer.Channel(0).play(self._tones[cues[0]])
        self._speak(phrases, urgent=Cue.ALARM in cues)
        self._true = phrases

    def _phrases(self, display: Display) -> list[str]:
        if self.announcer.update(display):  # however lately it was said, or the last choice heard might be a stale one
            self._said_at.pop(self.announcer.phrase, None)
            self._true = [phrase for phrase in self._true if phrase != self.announcer.phrase]
        return words.spoken(display) + ([self.announcer.phrase] if self.announcer.phrase else [])

    def _speak(self, phrases: list[str], urgent: bool) -> None:
        """Each phrase once as it comes true, in turn; one that is no longer true by its turn is dropped."""
        now, speaker = time.monotonic(), pygame.mixer.Channel(1)
        self._said_at = {phrase: then for phrase, then in self._said_at.items() if now - then < _SAY_AGAIN_S}
        for phrase in phrases:
            if self._voice and phrase not in self._true and phrase not in self._said_at:
                self._to_say[phrase] = self._voice.submit(_synthesise, phrase)
        self._to_say = {phrase: self._to_say[phrase] for phrase in phrases if phrase in self._to_say}
        if urgent:
            speaker.stop()
        if (phrase := next(iter(self._to_say), "")) and self._to_say[phrase].done() and not speaker.get_busy():
            self._said_at[phrase] = now
            if speech := self._to_say.pop(phrase).result():
                speaker.play(pygame.mixer.Sound(io.BytesIO(speech)))
