"""Measures landings through the public API."""
