"""From cameras, pose and stick to the velocity to fly."""
