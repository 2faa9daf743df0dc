"""The guard: one target, a state machine, and limits on the velocity."""
