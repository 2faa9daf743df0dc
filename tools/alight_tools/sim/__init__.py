"""The simulated world, free of sockets and clocks."""
