"""A camera whose frames come over a socket from a program on this machine, such as `alight sim`."""

from alight.camera import CameraFrame
from alight.link.frames import unpack
from alight.link.messages import PackedFrame
from alight.link.sockets import Node, Receiver


class RemoteCamera:
    """A camera whose frames come by socket, from the simulator."""

    warning = ""

    def __init__(self, node: Node, address: str, server: str) -> None:
        self._frames = Receiver(node, PackedFrame, address, server)

    def start(self) -> None:
        """The socket redials by itself."""

    def read(self, timeout_s: float) -> CameraFrame | None:
        self._frames.socket.poll(int(timeout_s * 1000))
        packed = self._frames.newest()
        frame = unpack(packed) if packed else None
        return frame.decimated() if frame else None

    def stop(self) -> None:
        """The node closes the socket."""

    def reset(self) -> bool:
        return False
