"""Simulated pilots."""
