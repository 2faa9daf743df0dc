"""Sets up real machines."""
