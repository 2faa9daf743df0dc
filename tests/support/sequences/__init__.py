"""A search for sequences of ordinary mistakes and faults that break a safety rule. `python -m sequences` runs it."""
