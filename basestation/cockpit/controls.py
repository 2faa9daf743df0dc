"""What each control is called on each kind of device, and the help that lists them."""

from typing import NamedTuple

from basestation.cockpit import canvas as c
from basestation.cockpit.canvas import Canvas
from basestation.display import Display


class Controls(NamedTuple):
    """Each is worded to follow a verb. What is in square brackets is drawn as a key."""

    move: str
    throttle: str
    descend: str
    take_off: str
    hold: str
    land: str
    choose: str
    refuse: str
    overrule: str
    mode: str
    steps: tuple[str, str, str, str]  # of the choice, in the order of DIRECTIONS


KEYBOARD = Controls(
    move="[←↑↓→]",
    throttle="[W] [S]",
    descend="Keep [S] pressed",
    take_off="[T]",
    hold="[Space]",
    land="[L]",
    choose="[C] + [←↑↓→]",
    refuse="[R]",
    overrule="[Shift] + [←↑↓→]",
    mode="[M]",
    steps=("[C] + [↑]", "[C] + [↓]", "[C] + [←]", "[C] + [→]"),
)
GAMEPAD = Controls(
    move="[right stick]",
    throttle="[left stick]",
    descend="Keep the [left stick] down",
    take_off="[A]",
    hold="[B]",
    land="[X]",
    choose="[d-pad]",
    refuse="[RB]",
    overrule="a full [right stick]",
    mode="[Y]",
    steps=("[d-pad ↑]", "[d-pad ↓]", "[d-pad ←]", "[d-pad →]"),
)
MAPPED = GAMEPAD._replace(take_off="[take-off]", hold="[hold]", land="[land]", refuse="[refuse]", mode="[mode]")

_MEANINGS = {
    "take_off": "Take off: keep it pressed for 1 s",
    "move": "Fly away, toward you, left and right",
    "throttle": "Climb, and descend to land",
    "choose": "Step to the next platform that way",
    "refuse": "Refuse platforms, or allow them again",
    "overrule": "Overrule the assistant",
    "hold": "Stop and hold, or fly again",
    "land": "Land by itself",
    "mode": "Next mode; in flight, keep it pressed for 1 s",
}
_WINDOW_KEYS = (
    "[H] close this help     [Tab] change the view     [N] say the choice, or not     [V] [V] void the last landing"
    "     [Enter] skip a step of the lesson"
)
_COLUMNS = (16, 620, 940)


def in_use(display: Display) -> Controls:
    if not display.output.controls.startswith("gamepad"):
        return KEYBOARD
    return MAPPED if display.tick.pad and display.tick.pad.mapped else GAMEPAD


def draw_footer(canvas: Canvas, controls: Controls) -> None:
    line = (
        "[H] help     {move} move     {throttle} up, down     {choose} other platform     {refuse} refuse     "
        "{hold} hold     {land} land     [Tab] view"
    )
    canvas.keyed_text(line.format(**controls._asdict()), 17, c.QUIET, (4, canvas.centre[1]), fit=canvas.width - 8)


def draw_help(canvas: Canvas) -> None:
    for left, title in zip(_COLUMNS[1:], ("KEYBOARD", "GAMEPAD"), strict=True):
        canvas.text(title, 17, c.QUIET, bold=True, topleft=(left, 0))
    for row, (name, meaning) in enumerate(_MEANINGS.items()):
        cells = meaning, getattr(KEYBOARD, name), getattr(GAMEPAD, name)
        for left, cell in zip(_COLUMNS, cells, strict=True):
            canvas.keyed_text(cell, 21, c.TEXT, (left, 42 + 36 * row))
    marker = "The green marker is where it will land when you push down. Let go, and it stops."
    canvas.text(marker, 21, c.ASSISTANT, midleft=(_COLUMNS[0], canvas.height - 58))
    canvas.keyed_text(_WINDOW_KEYS, 17, c.QUIET, (_COLUMNS[0], canvas.height - 18), fit=canvas.width - 32)
