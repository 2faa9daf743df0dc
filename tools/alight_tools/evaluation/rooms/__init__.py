"""Furnished rooms, and the flights in them."""
