"""The pilot's window, a process of its own."""
