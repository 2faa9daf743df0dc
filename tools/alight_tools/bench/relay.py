"""The floor for delay: bare pyzmq there and back through another process, and then bare pymavlink onto a socket."""

import multiprocessing
import socket
import time

import zmq
from pymavlink.dialects.v20 import ardupilotmega as mavlink


def _echo(address: str) -> None:
    with zmq.Context() as context, context.socket(zmq.PAIR) as line:
        line.connect(address)
        while message := line.recv():
            line.send(message[:100])


def delays(payloads: list[bytes], count: int = 150) -> list[list[float]]:
    """In seconds, for each payload, at 50 Hz."""
    with zmq.Context() as context, context.socket(zmq.PAIR) as line, socket.socket(type=socket.SOCK_DGRAM) as wire:
        wire.bind(("127.0.0.1", 0))
        line.rcvtimeo, line.linger = 30_000, 1000
        address, mav = f"tcp://127.0.0.1:{line.bind_to_random_port('tcp://127.0.0.1')}", mavlink.MAVLink(None)
        multiprocessing.get_context("spawn").Process(target=_echo, args=(address,), daemon=True).start()

        def once(payload: bytes) -> float:
            time.sleep(0.02)
            began = time.perf_counter()
            line.send(payload)
            line.recv()
            wire.sendto(mav.set_position_target_local_ned_encode(*[0] * 16).pack(mav), wire.getsockname())
            wire.recv(300)
            return time.perf_counter() - began

        once(b"ready?")
        measured = [[once(payload) for _ in range(count)] for payload in payloads]
        line.send(b"")
        return measured
