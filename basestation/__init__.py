"""The ground service, and the assistant's public API."""

from alight.camera import CameraFrame, Intrinsics
from alight.errors import AlightError
from alight.rig import CameraMount, Rig
from basestation.assistant.assistant import Assistant
from basestation.assistant.decision import Choice, Decision, Health, Mode, Proposal, Reason, State
from basestation.assistant.observation import Observation

__all__ = [
    "AlightError",
    "Assistant",
    "CameraFrame",
    "CameraMount",
    "Choice",
    "Decision",
    "Health",
    "Intrinsics",
    "Mode",
    "Observation",
    "Proposal",
    "Reason",
    "Rig",
    "State",
]
