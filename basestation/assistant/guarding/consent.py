"""Tells a deliberate answer from a thumb that merely taps or trembles."""

from basestation.assistant import parameters as p


class Consent:
    """The pilot answers a question by letting go of the stick and pushing down again."""

    def __init__(self) -> None:
        self._asked_s = self._released_s = 0.0

    def update(self, elapsed_s: float, descending: bool, asking: bool) -> bool:
        """Whether they have just answered. `asking` says that a question stood when the stick was last down."""
        if not descending:
            self._released_s += elapsed_s
            return False
        heard = max(self._asked_s, self._released_s) >= p.HEARD_S
        answered = asking and heard and self._released_s >= p.RELEASE_S
        if self._released_s:
            self._asked_s = self._released_s = 0.0
        else:
            self._asked_s = self._asked_s + elapsed_s if asking else 0.0
        return answered
