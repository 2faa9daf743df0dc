"""The encrypted datagrams, over real sockets, with the test as the network between the two ends."""

import errno
import select
import socket
import threading
import time
from unittest.mock import Mock

import pytest
from conftest import eventually
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from alight.errors import AlightError
from alight.link import datagrams
from alight.link.datagrams import LIVE_S, READS, Dialler, Listener
from alight.link.endpoint import Endpoint
from alight.link.keys import write_key_pair
from alight.link.messages import Command
from alight.link.sockets import Node

FORWARD, BACK = Command(velocity=(1, 0, 0)), Command(velocity=(-1, 0, 0))


def waiting(tap, wait_s=0.02):
    """What has reached the socket, and from where."""
    found = []
    while select.select([tap], [], [], 0 if found else wait_s)[0]:
        found.append(tap.recvfrom(9000))
    return found


class Air:
    """Both ends, which hear only what the test passes on through `tap`."""

    def __init__(self, room, stack):
        self._keys, self._stack, self.endpoint = room.companion.keys, stack, room.companion.link
        self.tap, self.drone, self.recorded = self.new_socket(), None, []
        self.restart_drone()
        self.ground = self.dial()

    def new_socket(self):
        tap = self._stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        tap.bind(("127.0.0.1", 0))
        return tap

    def node(self, name, peer):
        return self._stack.enter_context(Node(self._keys, name, [peer]))

    def restart_drone(self):
        if self.drone:
            self.drone.socket.close()
        self.drone = Listener(self.node("companion", "basestation"), "basestation", Command, self.endpoint)

    def dial(self, name="basestation", host="127.0.0.1"):
        endpoint = Endpoint(host=host, port=self.tap.getsockname()[1])
        return Dialler(self.node(name, "companion"), "companion", Command, endpoint)

    def deliver(self, datagram, end, tap=None):
        (tap or self.tap).sendto(datagram, ("127.0.0.1", end.socket.getsockname()[1]))
        select.select([end.socket], [], [], 1)
        return end.receive()

    def carry(self, end):
        sent = [datagram for datagram, _ in waiting(self.tap)]
        self.recorded += sent
        return [message for datagram in sent for message in self.deliver(datagram, end)]

    def exchange(self, ground=None):
        """One message each way. Whether both arrived."""
        ground = ground or self.ground
        ground.send(FORWARD)
        up = self.carry(self.drone)
        self.drone.send(BACK)
        return (up, self.carry(ground)) == ([FORWARD], [BACK])


@pytest.fixture
def air(room, stack):
    air = Air(room, stack)
    eventually(air.exchange)
    return air


def test_an_unlisted_key_gets_no_answer(air, room):
    write_key_pair(room.companion.keys, "stranger")
    stranger = air.dial("stranger")
    while air.drone.dropped < 3:
        stranger.send(FORWARD)
        assert not air.carry(air.drone) and not waiting(air.tap)


def test_nothing_is_readable_or_can_be_reflected(air):
    assert not any(b"velocity" in datagram for datagram in air.recorded)
    for end in (air.ground, air.drone):
        end.send(FORWARD)
        assert not air.carry(end) and end.dropped == 1


@pytest.mark.parametrize("restarted", ["neither", "drone", "ground"])
def test_a_recorded_datagram_neither_acts_nor_redirects(air, restarted):
    recorded, elsewhere = list(air.recorded), air.new_socket()

    def replay():
        time.sleep(LIVE_S)  # so that the ends are as ready for a new session as they ever are
        for datagram in recorded:
            assert not air.deliver(datagram, air.drone, elsewhere) + air.deliver(datagram, air.ground, elsewhere)
        waiting(elsewhere)
        air.drone.send(BACK)
        air.ground.send(FORWARD)
        assert not waiting(elsewhere)
        waiting(air.tap)

    if restarted == "drone":
        air.restart_drone()
    elif restarted == "ground":
        air.ground = air.dial()
        time.sleep(LIVE_S)
        eventually(air.exchange)
    replay()
    eventually(air.exchange)
    replay()
    assert air.exchange()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(place=st.integers(0, 9999), bit=st.integers(0, 7), cut=st.booleans())
def test_a_damaged_datagram_is_dropped_and_counted(air, place, bit, cut):
    air.ground.send(FORWARD)
    [(whole, _)], before = waiting(air.tap), air.drone.dropped
    damaged = bytearray(whole)
    damaged[place % len(whole)] ^= 1 << bit
    assert not air.deliver(whole[: place % len(whole)] if cut else damaged, air.drone)
    assert air.drone.dropped == before + 1 and air.deliver(whole, air.drone) == [FORWARD]


def test_a_late_or_invalid_message_is_dropped_and_counted(air):
    for message in (BACK, FORWARD, Command.model_construct(velocity=(9.0, 0.0, 0.0))):
        air.ground.send(message)
    late, prompt, too_fast = (datagram for datagram, _ in waiting(air.tap))
    assert [air.deliver(each, air.drone) for each in (prompt, late, too_fast)] == [[FORWARD], [], []]
    assert air.drone.dropped == 2


def test_the_first_datagram_after_an_outage_counts(air):
    for _ in range(30):
        air.ground.send(BACK)
        air.drone.send(FORWARD)
        time.sleep(0.01)
    waiting(air.tap)
    assert air.exchange()


@pytest.mark.parametrize("lost", range(4))
def test_a_restart_costs_one_round_trip_and_survives_loss(air, lost):
    air.restart_drone()
    for step in range(lost):  # a greeting is lost, then an answer, then the first message
        air.ground.send(FORWARD)
        if step:
            air.carry(air.drone)
        if step == 2:
            air.carry(air.ground)
            air.ground.send(FORWARD)
        waiting(air.tap)
    air.exchange()
    assert air.exchange()


def test_each_end_follows_the_other_to_a_new_address(air, monkeypatch):
    monkeypatch.setattr(datagrams, "LIVE_S", 60)  # however slowly this test runs
    for mover, follower in ((air.ground, air.drone), (air.drone, air.ground)):
        moved = air.new_socket()
        mover.send(FORWARD)
        [(datagram, _)] = waiting(air.tap)
        assert air.deliver(datagram, follower, moved)
        follower.send(BACK)
        assert waiting(moved) and not waiting(air.tap)
        air.tap = moved


def test_a_second_base_station_takes_over_only_from_a_silent_one(air, monkeypatch):
    second = air.dial()
    monkeypatch.setattr(datagrams, "LIVE_S", 60)
    while air.drone.dropped < 2:
        assert not air.exchange(second) and air.exchange()
    monkeypatch.undo()
    eventually(lambda: air.exchange(second))


def test_a_flood_is_taken_a_little_at_a_time(air):
    for _ in range(READS + 10):
        air.tap.sendto(bytes(200), air.drone.socket.getsockname())
    assert not air.drone.receive() and air.drone.dropped <= READS
    eventually(air.exchange)


def test_neither_a_slow_name_nor_a_missing_route_holds_the_sender_up(air, monkeypatch):
    found = threading.Event()
    monkeypatch.setattr(socket, "gethostbyname", lambda _: found.wait(20) and "127.0.0.1")
    began, ground = time.monotonic(), air.dial(host="drone.invalid")
    ground.send(FORWARD)
    assert time.monotonic() - began < 5 and not waiting(air.tap)
    found.set()
    eventually(lambda: air.exchange(ground))
    with monkeypatch.context() as patch:
        patch.setattr(socket.socket, "sendto", refuse := Mock(side_effect=OSError(errno.ENETUNREACH, "no route")))
        ground.send(FORWARD)
    assert refuse.called and air.exchange(ground)


def test_a_port_in_use_is_named(air):
    with pytest.raises(AlightError, match=f"UDP 127.0.0.1:{air.endpoint.port}.*no other copy"):
        Listener(air.node("companion", "basestation"), "basestation", Command, air.endpoint)
