"""The pilot's controls."""
