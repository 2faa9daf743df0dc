"""What never flies: simulator, training, evaluation, replay and the command line."""

from alight_tools.environment.registration import register_with_gymnasium

register_with_gymnasium()
