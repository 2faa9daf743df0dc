"""Tells a deliberate answer from a thumb that merely taps or trembles."""

from basestation.assistant import parameters as p
from basestation.assistant.decision import Reason

# To ASKING, the answer means "land slowly". To the others it means "land on any firm ground near here".
QUESTIONS = (
    Reason.ASKING,
    Reason.OBSTRUCTED,
    Reason.BLOCKED,
    Reason.UNSEEN_WAY,
    Reason.EDGE,
    Reason.SLOPE,
    Reason.TOO_SMALL,
    Reason.TOO_CLOSE,
)


class Consent:
    """The pilot answers a question by letting go of the stick and pushing down again."""

    def __init__(self) -> None:
        self.question: Reason | None = None  # that stood when they last pushed down
        self._asked_s = self._released_s = 0.0

    def answered(self, elapsed_s: float, climb_mps: float) -> bool:
        """Whether this push answers the question. Call in every step, with the stick's vertical part."""
        if climb_mps >= -p.DESCENDING_MPS:
            self._released_s += elapsed_s
        if climb_mps > -p.DELIBERATE_MPS:
            return False
        heard = max(self._asked_s, self._released_s) >= p.HEARD_S
        answered = self.question is not None and heard and self._released_s >= p.RELEASE_S
        self._asked_s = 0.0 if self._released_s else self._asked_s + elapsed_s
        self._released_s = 0.0
        return answered

    def note(self, reason: Reason, climb_mps: float) -> None:
        """Call in every step, with the reason that the pilot is given."""
        question = reason if reason in QUESTIONS else None
        if climb_mps <= -p.DELIBERATE_MPS and question is not self.question:
            self.question, self._asked_s = question, 0.0
