"""Brings a drone over a spot. Every landing does it this way, on either machine."""

from alight.geometry import Array, limit_norm

_GAIN_PER_S, _DAMPING, _FASTEST_MPS = 2.1, 0.8, 0.6  # tuned, for setpoints up to 0.2 s late


def centring(offset: Array, velocity: Array, fastest_mps: float = _FASTEST_MPS) -> Array:
    """The horizontal velocity that brings the drone to rest `offset` away."""
    return limit_norm(_GAIN_PER_S * offset[:2] - _DAMPING * velocity[:2], fastest_mps)
