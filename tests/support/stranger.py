"""A pilot who knows only what the lesson's prompt says, and who stops short of every platform."""

import numpy as np

_ARROWS = {"↑": "UP", "↓": "DOWN", "←": "LEFT", "→": "RIGHT"}
_READING_S, _TAP_S, _AGAIN_S = 1.5, 0.3, 2.0
_SHORT_M, _NEAR_M, _COASTING_S = 0.45, 0.12, 0.7


class Stranger:
    def __init__(self):
        self._action, self._since = "", 0.0

    def keys(self, prompt, display):
        """Those held now, by pygame's names."""
        action, now = prompt.action, display.output.time
        if action != self._action:
            self._action, self._since = action, now
        if (doing_s := now - self._since - _READING_S) < 0:
            return set()
        if "[T]" in action:
            return {"t"} if doing_s % _AGAIN_S < 1.5 else set()
        if "[Shift]" in action:
            return {"s", "LSHIFT", "LEFT"} if doing_s > 1 else {"s"}
        if "any platform but" in action:
            return {"UP"}
        if action.startswith("Fly"):
            return self._fly(display, then_land="[S]" in action)
        if "[S]" in action:
            return {"s"}
        names = {"C": "c", "R": "r", "Space": "SPACE"} | _ARROWS
        return {key for name, key in names.items() if f"[{name}]" in action and doing_s % _AGAIN_S < _TAP_S}

    def _fly(self, display, then_land):
        if not (pose := display.output.pose):
            return set()
        goal = np.subtract(display.standing.briefing.target.position_m, (_SHORT_M, 0))
        x, y = goal - pose.position[:2] - _COASTING_S * np.array(pose.velocity[:2])
        ways = {"UP": x, "DOWN": -x, "LEFT": y, "RIGHT": -y}
        return {key for key, left_m in ways.items() if left_m > _NEAR_M} or ({"s"} if then_land else set())
