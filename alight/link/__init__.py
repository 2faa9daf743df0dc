"""The encrypted link between the machines: messages, keys, sockets and clocks."""
