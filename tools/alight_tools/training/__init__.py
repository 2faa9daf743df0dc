"""Makes the models."""
