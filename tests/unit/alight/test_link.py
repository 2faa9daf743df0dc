import time
from contextlib import closing

import msgpack
import numpy as np
import pytest
from conftest import eventually
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from alight.camera import CameraFrame, Intrinsics
from alight.link.clock import ClockOffset
from alight.link.codec import VERSION
from alight.link.frames import pack, unpack
from alight.link.keys import write_key_pair
from alight.link.messages import Command
from alight.link.sockets import Node, Receiver, Sender
from alight_tools.live.relay import Relay

LENS = Intrinsics(70, 70, 70, 40)
FORWARD = Command(velocity=(1, 0, 0))


def frame_of(depth):
    return CameraFrame(1.5, depth, np.full((8, 8, 3), (200, 90, 30), np.uint8), LENS, LENS)


@given(arrays(np.uint16, array_shapes(min_dims=2, max_dims=2, max_side=40)))
def test_depth_crosses_without_loss(depth):
    frame = unpack(pack(frame_of(depth)))
    assert np.array_equal(frame.depth, depth) and frame.depth_intrinsics == LENS
    assert frame.color[0, 0] == pytest.approx((200, 90, 30), abs=4)


@given(st.sampled_from(["depth", "color"]), st.binary(max_size=200))
def test_damaged_images_are_dropped(field, junk):
    assert unpack(pack(frame_of(np.ones((9, 9), np.uint16))).model_copy(update={field: junk})) is None


@given(st.floats(-1e6, 1e6), st.lists(st.tuples(st.floats(0, 0.3), st.floats(0, 0.3)), max_size=30))
def test_the_clock_offset_ignores_queueing(offset, delays):
    clock = ClockOffset()
    for sent, (up, down) in enumerate([*delays, (0.001, 0.001)]):
        clock.add(sent, sent + up + offset, sent + up + offset + 0.02, sent + up + 0.02 + down)
    assert clock.seconds == pytest.approx(offset, abs=0.0011)


@pytest.fixture
def nodes(room, stack):
    write_key_pair(room.companion.keys, "stranger")
    trusts = {"companion": "basestation", "basestation": "companion", "stranger": "companion"}
    return {name: stack.enter_context(Node(room.companion.keys, name, [peer])) for name, peer in trusts.items()}


def delivered(sender, receiver):
    sender.send(FORWARD)
    return receiver.receive()


def test_an_unlisted_key_can_neither_command_nor_watch(room, nodes):
    up, down = room.companion.link.address(0), room.companion.link.address(1)
    commands, reports = Receiver(nodes["companion"], Command, up), Sender(nodes["companion"], down)
    intruder, spy = Sender(nodes["stranger"], up, "companion"), Receiver(nodes["stranger"], Command, down, "companion")
    friend = Sender(nodes["basestation"], up, "companion")  # dials later, so it shows that the others had time

    def from_the_friend():
        friend.send(Command())
        heard = delivered(intruder, commands)
        assert FORWARD not in heard and not delivered(reports, spy)
        return heard

    for _ in range(50):
        eventually(from_the_friend)


def test_bad_messages_are_dropped_and_counted(room, nodes):
    receiver = Receiver(nodes["companion"], Command, room.companion.link.address(0), newest_only=False)
    sender = Sender(nodes["basestation"], room.companion.link.address(0), "companion", newest_only=False)
    eventually(lambda: delivered(sender, receiver))
    good = (VERSION, 7, 5, {"climb_m": 1})
    bad = [
        good,
        (VERSION + 1, 7, 6, {}),
        (VERSION, 7, 7, {"velocity": (9, 0, 0)}),
        (VERSION, 7, 8, {"climb_m": np.nan}),
        3,
    ]
    for raw in [
        msgpack.packb(good),
        *map(msgpack.packb, bad),
        b"\xc1junk",
        msgpack.packb((VERSION, 7, 9, {"x": bytes(2**21)})),
    ]:
        sender.socket.send(raw)
    got = []
    eventually(lambda: got.extend(receiver.receive()) or receiver.dropped == 7)
    assert [command for command in got if command != FORWARD] == [Command(climb_m=1)]


def test_a_stream_comes_back_after_a_long_stall(room, nodes, stack):
    port = room.companion.link.port
    relay = stack.enter_context(closing(Relay({port + 4: port})))
    sender = Sender(nodes["companion"], room.companion.link.address(0))
    receiver = Receiver(nodes["basestation"], Command, room.companion.link.address(4), "companion")
    eventually(lambda: delivered(sender, receiver))
    relay.stalled = True
    time.sleep(2.2)
    receiver.receive()
    receiver.receive()
    relay.stalled = False
    assert eventually(lambda: delivered(sender, receiver))
