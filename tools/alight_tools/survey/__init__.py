"""Measures the platforms under a recorded flight, and writes them into a course."""
