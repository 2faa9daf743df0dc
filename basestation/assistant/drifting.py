"""What a drifting pose changes in a decision, which is made in the map's frame."""

from dataclasses import replace

import numpy as np

from alight.geometry import Array
from basestation.assistant.decision import Decision, Reason
from basestation.assistant.mapping.anchor import Anchor
from basestation.assistant.parameters import REGAIN_BERTH_MPS
from basestation.assistant.terrain import Terrain

_PILOTS_OWN = (Reason.PILOT, Reason.PUSHED, Reason.LOOKING, Reason.BLIND, Reason.MODEL_FAULT)


def against_drift(decision: Decision, anchor: Anchor, terrain: Terrain) -> Array:
    """The velocity to command, so that the decision's is flown over the ground. The pilot's own is left alone."""
    if decision.reason in _PILOTS_OWN:
        return decision.velocity
    velocity = decision.velocity - anchor.creep_mps
    # Braking only stops it going further in, so each small error would bring it nearer for good.
    if decision.reason is Reason.BRAKING and (way_out := terrain.way_out()) is not None:
        velocity += np.append(REGAIN_BERTH_MPS * way_out, 0.0)
    return velocity


def in_pose_frame(decision: Decision, shift: Array) -> Decision:
    """`shift` leads from the pose's frame to the map's."""
    proposal = decision.proposal
    return replace(
        decision,
        target=None if decision.target is None else decision.target - shift,
        candidate=None if decision.candidate is None else decision.candidate - shift,
        proposal=proposal and replace(proposal, goal=proposal.goal - shift),
    )
