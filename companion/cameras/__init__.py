"""The two cameras."""
