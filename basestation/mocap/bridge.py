"""Reads a motion-capture server through the motioncapture library, and passes its poses on as Tracker's UDP stream.

It runs as a child process, because that library blocks for ever, holding the GIL, when its server is absent or closes.
"""

import os
import signal
import socket
import sys
import time

from basestation.mocap.datagram import pack

_PATIENCE_S = 2


def main(system: str, host: str, port: str) -> None:
    import motioncapture

    parent, out = os.getppid(), socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    signal.alarm(_PATIENCE_S)  # with no handler it ends the process, which needs no GIL; the parent starts another
    server = motioncapture.connect(system, {"hostname": host})
    while os.getppid() == parent:
        server.waitForNextFrame()
        signal.alarm(_PATIENCE_S)
        for name, body in server.rigidBodies.items():
            turn, millisecond = body.rotation, int(time.monotonic() * 1000) % 2**32  # it gives no frame numbers
            out.sendto(
                pack(millisecond, name, body.position, (turn.x, turn.y, turn.z, turn.w)), ("127.0.0.1", int(port))
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
