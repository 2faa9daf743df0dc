"""Motion capture: from Vicon's stream to a filtered pose."""
