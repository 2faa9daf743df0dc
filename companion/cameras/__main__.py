"""The cameras' own process. It reports their problems on standard output, and ends when standard input closes."""

import json
import select
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

from alight.errors import AlightError
from alight.link.endpoint import FRAMES
from alight.link.sockets import Node, Sender
from alight.rig import SIDES
from companion.cameras.camera import Camera
from companion.cameras.remote import RemoteCamera
from companion.cameras.streamer import Streamer
from companion.config import CameraConfig, CompanionConfig


def _open_camera(settings: CameraConfig, keys: Path, stack: ExitStack) -> Camera:
    if settings.simulator:
        # A node of its own, so that the simulator's key is never one that may watch the drone.
        node = stack.enter_context(Node(keys, "companion", trusted=["simulator"]))
        return RemoteCamera(node, settings.simulator.address(0), "simulator")
    from companion.cameras.realsense import RealSense

    return RealSense(settings.serial, settings.recording, settings.emitter)


def _stream(config: CompanionConfig, stack: ExitStack) -> None:
    node, streamers, reported = stack.enter_context(Node(config.keys, "companion", trusted=["basestation"])), {}, None
    for side, settings in zip(SIDES, (config.front, config.back), strict=True):
        camera, sender = _open_camera(settings, config.keys, stack), Sender(node, config.link.address(FRAMES[side]))
        streamers[side] = stack.enter_context(Streamer(camera, sender))
    while not select.select([sys.stdin], [], [], 0.1)[0] and all(each.running for each in streamers.values()):
        problems = {side: streamer.problem for side, streamer in streamers.items() if streamer.problem}
        if problems != reported:
            print(json.dumps(reported := problems), flush=True)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        with ExitStack() as opened:
            _stream(CompanionConfig.model_validate_json(sys.argv[1]), opened)
    except AlightError as error:
        print(json.dumps(dict.fromkeys(SIDES, str(error))), flush=True)
