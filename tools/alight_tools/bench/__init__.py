"""Times each part beside its peer or its floor, in one run."""
