"""What never flies: simulator, training, evaluation, replay and the command line."""
