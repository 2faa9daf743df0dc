"""Acts last: preflight, faults, the fence and the phases of a flight."""
