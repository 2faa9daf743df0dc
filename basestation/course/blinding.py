"""Keeps the condition and the score from a blind pilot. Alerts, and what safety needs of the assistant, stay."""

from alight.link.messages import STILL, Command
from basestation.assistant.decision import Mode, Reason
from basestation.course.messages import CourseStatus, Score
from basestation.messages import Assistance, Output
from basestation.supervisor.notices import Notice

# These are told to every pilot, since they warn of a collision or need an answer.
SAFETY_REASONS = (
    Reason.BRAKING,
    Reason.TOO_CLOSE,
    Reason.OBSTRUCTED,
    Reason.DISTURBED,
    Reason.ASKING,
    Reason.BLOCKED,
    Reason.UNSEEN_WAY,
)
_ANY_MODE = Mode.ASSIST  # stands in for each of them
_NO_CONDITION = {"block": "", "condition": "", "number": None, "policy": None, "models": None, "seed": None}
_NO_SCORE = Score(mode="", position=STILL, sideways_mps=0, down_mps=0, duration_s=0, assistance_m=0, braking_mps=0)
NO_ASSISTANCE = Assistance(
    reason=Reason.PILOT,
    velocity=STILL,
    action=None,
    goal=None,
    confidence=0,
    blended=None,
    guarded=None,
    target=None,
    below="unseen",
    ground_m=0,
)


def veil_output(output: Output) -> Output:
    warning = NO_ASSISTANCE.model_copy(update={"reason": output.reason}) if output.reason in SAFETY_REASONS else None
    alerts = [alert for alert in output.alerts if alert.name != Notice.MODE.name]
    command = Command(request=output.command.request)
    return output.model_copy(update={"mode": _ANY_MODE, "assistance": warning, "alerts": alerts, "command": command})


def veil_standing(standing: CourseStatus) -> CourseStatus:
    """The last landing stays in the history, without its score, so that it can be voided."""
    hidden = _NO_CONDITION | {"score": _NO_SCORE, "blind": True}
    return standing.model_copy(
        update={
            "briefing": standing.briefing.model_copy(update=_NO_CONDITION | {"mode": _ANY_MODE}),
            "history": [entry.model_copy(update=hidden) for entry in standing.history[-1:]],
            "form": standing.form and standing.form.model_copy(update={"block": "", "condition": ""}),
        }
    )
