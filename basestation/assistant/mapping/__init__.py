"""The world map: what the cameras have measured, and what they have not."""
