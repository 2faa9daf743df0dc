"""The simulated world in real time, behind the real protocols."""
