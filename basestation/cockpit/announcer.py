"""Decides when the choice of where to land is worth saying."""

from alight.geometry import planar_norm
from basestation.assistant.parameters import GENTLE_MPS
from basestation.cockpit import words
from basestation.cockpit.spot import Spot, find_spot
from basestation.display import Display
from basestation.messages import Press

_SETTLED_S = 0.7


class Announcer:
    """Answers each press at once. The assistant's own choice is said once it has settled, so a low pass is silent."""

    def __init__(self, says_choice: bool = True) -> None:
        self.says_choice = says_choice  # presses are answered either way
        self.phrase = ""  # the latest news, for as long as it is true
        self._answered: Press | None = None
        self._seen: Spot | None = None
        self._seen_at = 0.0
        self._told: Spot | None = None

    def update(self, display: Display) -> bool:
        """Whether `phrase` is news. It may be the same words as before, for another platform."""
        output, spot = display.output, find_spot(display)
        changed = not (spot and spot.is_at(self._seen))
        if changed or planar_norm(output.stick) > GENTLE_MPS:
            self._seen, self._seen_at = spot, output.time
        if changed and not output.press:
            self.phrase = ""
        if not output.assisting:
            self._told = None
        if output.press and output.press != self._answered:
            self._answered = output.press
            if output.press.result == "stepped":
                return self._tell(spot)
            self.phrase = words.answer(display)
            return bool(self.phrase)
        settled = output.time - self._seen_at > _SETTLED_S and not output.press
        return bool(self.says_choice and settled and spot and not spot.is_at(self._told) and self._tell(spot))

    def _tell(self, spot: Spot | None) -> bool:
        self._told, self.phrase = spot, words.sentence_case(spot.words) if spot else ""
        return bool(spot)
