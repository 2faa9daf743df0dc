"""Reads a motion-capture server through the motioncapture library, and passes its poses on as Tracker's UDP stream.

It runs as a child process, because that library blocks for ever, holding the GIL, when its server is absent or closes.
"""

import os
import signal
import socket
import sys
import time
from contextlib import suppress

from basestation.mocap.datagram import NO_OBJECTS, pack

USUAL_PORTS = {"vicon": 801, "optitrack": 1510, "qualisys": 22222, "vrpn": 3883}
_PATIENCE_S = 2


def options(system: str, host: str, port: int) -> dict[str, str]:
    """Each of the library's clients takes its address in another way, and ignores keys that it does not know."""
    address = socket.gethostbyname(host)  # OptiTrack's client takes no names
    if system == "qualisys":
        return {"hostname": address, "port": str(port)}
    if system != "optitrack":
        return {"hostname": f"{address}:{port}"}
    # Without an interface it joins Motive's multicast group on the default route's, which may be another network.
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect((address, port))
        return {"hostname": address, "port_command": str(port), "interface_ip": probe.getsockname()[0]}


def main(system: str, host: str, port: str, out_port: str) -> None:
    import motioncapture

    parent, out = os.getppid(), socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    out.connect(("127.0.0.1", int(out_port)))
    signal.alarm(_PATIENCE_S)  # with no handler it ends the process, which needs no GIL; the parent starts another
    server = motioncapture.connect(system, options(system, host, int(port)))
    while os.getppid() == parent:
        server.waitForNextFrame()
        signal.alarm(_PATIENCE_S)
        bodies = server.rigidBodies  # without those that are occluded
        for name, body in bodies.items():
            turn, millisecond = body.rotation, int(time.monotonic() * 1000) % 2**32  # it gives no frame numbers
            out.send(pack(millisecond, name, body.position, (turn.x, turn.y, turn.z, turn.w)))
        if not bodies and system != "vrpn":  # VRPN's client makes up frames, even with no server
            out.send(NO_OBJECTS)


if __name__ == "__main__":
    with suppress(OSError, RuntimeError):  # no route or no server, which the parent reports once
        main(*sys.argv[1:])
