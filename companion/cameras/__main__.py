"""One camera's process. Its heartbeat is a line on standard output. It ends when standard input closes."""

import faulthandler
import json
import os
import select
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from alight.errors import AlightError
from alight.link.sockets import Node, Sender
from companion.cameras.camera import Camera
from companion.cameras.process import HUNG_S, RESET
from companion.cameras.remote import RemoteCamera
from companion.cameras.streamer import STARTING, Streamer
from companion.config import CameraConfig, CompanionConfig

_BEAT_S, _RETRY_S = 0.1, 1.0


def _open_camera(settings: CameraConfig, keys: Path, stack: ExitStack) -> Camera:
    if settings.simulator:
        # A node of its own, so that the simulator's key is never one that may watch the drone.
        node = stack.enter_context(Node(keys, "companion", trusted=["simulator"]))
        return RemoteCamera(node, settings.simulator.address(0), "simulator")
    from companion.cameras.realsense import RealSense

    return RealSense(settings.serial, settings.recording, settings.emitter)


def _beat(problem: str) -> None:
    # If the parent has died, nobody else ends a hung process. This timer needs no GIL.
    faulthandler.dump_traceback_later(2 * HUNG_S, exit=True)
    with suppress(BrokenPipeError):
        os.write(sys.stdout.fileno(), f"\n{json.dumps({'problem': problem})}\n".encode())


def _told_to_end(wait_s: float) -> bool:
    return bool(select.select([sys.stdin], [], [], wait_s)[0])


def _stream(config: CompanionConfig, name: str, reset_first: bool) -> None:
    with ExitStack() as stack:
        node = stack.enter_context(Node(config.keys, "companion", trusted=["basestation"]))
        # The port comes first, so that a second copy of the service never touches the first one's camera.
        sender = Sender(node, config.frames_address(name))
        camera = _open_camera(config.cameras[name], config.keys, stack)
        streamer, reported = stack.enter_context(Streamer(name, camera, sender, reset_first)), None
        while not _told_to_end(_BEAT_S) and streamer.running:
            if (state := (streamer.turns, streamer.problem)) != reported:
                _beat(state[1])
                reported = state


def main(config_json: str, name: str, *options: str) -> None:
    config = CompanionConfig.model_validate_json(config_json)
    _beat(STARTING)
    while True:
        try:
            return _stream(config, name, RESET in options)
        except AlightError as error:  # such as an address that is not up yet
            _beat(str(error).rstrip("."))
            if _told_to_end(_RETRY_S):
                return None


if __name__ == "__main__":
    main(*sys.argv[1:])
    os._exit(0)  # the library's destructors would wait for a camera that hangs
