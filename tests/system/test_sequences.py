"""No sequence of mistakes and faults breaks a safety rule. sequences/ has the search, and its command for long runs."""

import numpy as np
import pytest
from pymavlink.dialects.v20 import ardupilotmega as mavlink

from alight.link.messages import STILL, Landed
from alight_tools.live.flight_controller import LAND
from basestation.sticks.selector import Selector
from basestation.supervisor.authority import Authority
from basestation.supervisor.faults import Reaction
from basestation.supervisor.forced_landing import Deadline
from basestation.supervisor.stillness import Stillness
from companion.lone_landing import LoneLanding
from companion.watchdog import TakeOff, Watchdog
from sequences.events import Sequence
from sequences.search import Search, fly, launch, shrink
from sequences.starts import ROOMS, prepared, starts_for


def finds_nothing(search, seeds):
    for seed in seeds:
        assert not (failures := search.run(seed)), str(shrink(failures[0]))


def test_a_quick_search_finds_nothing():
    search = Search(branches_per_s=1, rooms=("clutter",), starts=("countdown", "climb", "cruise", "descent", "landing"))
    finds_nothing(search, range(5))
    assert search.counts["branches"] > 10 and len({phase for _, phase in search.met}) > 3


@pytest.mark.long
def test_a_longer_search_finds_nothing():
    finds_nothing(Search(branches_per_s=2), range(300))


@pytest.mark.parametrize(
    "text",
    [
        "paper/return 0+7.4:companion 0.94+inf:jumped::2",
        "furniture/hazard 0+inf:stuck",
        "paper/forced/gps 1.2+0.62:stick:a:0,1.2,1.2 1.45+0.04:hold:a 1.67+0.61:link 2.09+2.35:stick:a:0,0,-0.4"
        " 2.38+1.45:stick:k:1.2,0,0.5",
        "paper/landing 0+3.9:link 3.84+0.5:swapped",
        "furniture/hazard 0+5.47:occluded 1.91+0.5:ekf",
        "paper/hover 0+7.14:link 1.94+5.48:mute",
        "furniture/landing 0+0.67:link 0.41+3.01:swapped 0.63+0.5:motor_stop",
        "furniture/spool_up 1.16+0.17:companion",
        "clutter/forced 1.44+0.07:battery 2.77+0.43:basestation",
        "clutter/descent 1.39+0.04:hold:b 3.42+1.51:link",
        "furniture/hold 0+inf:jumped::0.5 1.07+0.9:jumped::2 2.74+0.5:takeover::-0.3,-0.3",
        "clutter/cruise 0.39+0.5:basestation 0.73+inf:downlink",
        "clutter/cruise 0.39+0.5:basestation 0.95+inf:downlink",
        "clutter/cruise 0+0.5:basestation 0.34+inf:downlink 4.84+0.5:swapped",
        "furniture/climb 0+inf:mute 1.05+0.15:basestation 1.15+0.41:swapped",
        "furniture/hold 0+inf:flipped 2.96+0.5:takeover::-0.3,0 3.35+0.5:basestation 3.63+0.5:cut",
        "clutter/spool_up 0+1.03:cut",
        "paper/late 1.11+0.31:cut 1.26+0.5:link",
        "clutter/hold 0+0.1:hold:a 1.29+0.85:cut 3.12+0.5:stick:a:0,0.3,0",
        "paper/spool_up 1.33+0.27:basestation",
        "furniture/landing 0+2.46:uplink 1.5+0.15:jumped::-1",
        "furniture/descent 1.13+3.13:stick:a:0,-1.2,0.5",
        "clutter/climb 1.17+inf:swapped",
        "clutter/hold 0+inf:mute 0.5+1:basestation 1+2:jumped::0.5",
        "clutter/hold 0+inf:downlink 0.2+0.5:occluded 0.6+2:jumped::0.5",
        "clutter/hold 0+inf:ekf 0.8+0.5:occluded 1.2+2:jumped::0.5",
        "clutter/cruise 0+0.14:occluded 0.12+1:link",
        "clutter/hold 0+3.1:occluded 3+1:jumped::0.5",
        "clutter/hold 0+4.6:occluded 4.5+2:jumped::0.5",
        "furniture/ground 1.15+1.79:take_off:a 1.28+1.9:stick:b:0.7,0,0",
        "furniture/climb 1.37+7.24:jumped::0.5 4.74+0.15:occluded 4.98+0.1:hold:a",
    ],
)
def test_a_sequence_that_the_search_once_found_stays_mended(text):
    sequence = Sequence.parse(text)
    assert not fly(launch(sequence), sequence)


@pytest.mark.long
@pytest.mark.parametrize(
    "text",
    [
        "clutter/hazard/flow 0.63+0.13:estimate-turn 0.63+5.16:estimate-jump 0.67+1.57:estimate-turn 2.87+0.04:land:b",
        "furniture/forced/flow 0.05+0.1:land:k 3.66+1.66:link",
        "paper/descent/gps 1.25+0.33:stick:a:0.7,-0.3,1.2 1.99+inf:frozen:a 2.11+2.46:mute 2.26+2.35:battery",
    ],
)
def test_a_sequence_without_motion_capture_stays_mended(text):
    test_a_sequence_that_the_search_once_found_stays_mended(text)


def test_a_copied_flight_goes_on_as_one_that_is_flown_from_its_written_sequence():
    sequence = Sequence.parse("clutter/cruise 0.1+0.3:link 0.3+0.1:hold:k 0.5+inf:stick:b:0,0.3,-1.2")
    flight, again = launch(sequence), launch(Sequence.parse(str(sequence)))
    fly(flight, sequence, until_s=0.2)
    fly(flight := flight.copy(), sequence, until_s=0.8)
    fly(again, sequence, until_s=0.8)
    assert np.array_equal(flight.position, again.position) and flight.output == again.output


def after(patch, owner, name, addition):
    method = getattr(owner, name)
    patch.setattr(owner, name, lambda *arguments: (method(*arguments), addition(*arguments))[0])


def no_stillness_check(patch):
    patch.setattr(Stillness, "check", lambda stillness: True)


def other_devices_are_ignored(patch):
    offer = Selector.offer
    patch.setattr(
        Selector, "offer", lambda s, pads, now: offer(s, [p for p in pads if s._source in (p.source, "")], now)
    )


def an_abort_sends_a_setpoint(patch):
    def stop(watchdog, state, now):
        if state.landed is Landed.ON_GROUND and watchdog._take_off is not TakeOff.LIFTING:
            watchdog._autopilot.fly(STILL)

    after(patch, Watchdog, "_in_control", stop)


def an_outage_resets_the_deadline(patch):
    def reset(authority, situation, reactions, terrain):
        if Reaction.STOP in reactions:
            authority.deadline = Deadline()

    after(patch, Authority, "_mind_deadline", reset)


def the_companion_has_no_refuge(patch):
    begin = LoneLanding.__init__
    patch.setattr(LoneLanding, "__init__", lambda landing, goal, *rest, **named: begin(landing, None, *rest, **named))


def the_companion_selects_land(patch):
    def select(watchdog, state, now):
        if watchdog._landing:
            watchdog._autopilot._command(mavlink.MAV_CMD_DO_SET_MODE, 1, LAND)

    after(patch, Watchdog, "_send_setpoint", select)


@pytest.mark.long
@pytest.mark.parametrize(
    "put_back, rules",
    [
        (no_stillness_check, ("anything_aborts_a_take_off", "motors_start_only_when_all_is_well")),
        (other_devices_are_ignored, ("land_works_from_every_device", "a_stopped_drone_waits_for_the_pilot")),
        (an_abort_sends_a_setpoint, "no_setpoint_in_the_spool_up"),
        (an_outage_resets_the_deadline, "it_is_down_by_the_deadline"),
        (the_companion_has_no_refuge, "it_comes_down_softly_on_firm_ground"),
        (the_companion_selects_land, "the_safety_pilot_is_never_overruled"),
    ],
)
def test_it_finds_a_fault_that_is_put_back(monkeypatch, put_back, rules):
    """The search is not told where to look. What it finds must go away with the fault."""
    for room in ROOMS:
        for start in starts_for("mocap"):
            prepared(room, start, "mocap")
    for seed in range(1000):
        with monkeypatch.context() as patch:
            put_back(patch)
            found = [
                shrink(failure) for failure in Search(sources=("mocap",)).run(seed) if failure.kind.startswith(rules)
            ]
        if found and not fly(launch(found[0].sequence), found[0].sequence):
            print(f"seed {seed}: {found[0]}")
            assert len(found[0].sequence.events) <= 4
            return
    pytest.fail("not found")
