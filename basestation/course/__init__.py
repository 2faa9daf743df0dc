"""Courses and the scoring of landings. The core, and so the assistant, never imports this."""
