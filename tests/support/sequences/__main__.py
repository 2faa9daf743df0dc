"""Run from the tests folder. Two processes share the work if one has `--first 1`, and both have `--stride 2`."""

import argparse
import itertools
import math
import sys
import time

from sequences.events import SOURCES, Sequence
from sequences.search import Search, fly, launch, shrink
from sequences.starts import STARTS


def search(options):
    found, began = Search(options.branches, starts=options.starts, sources=options.sources), time.monotonic()
    reported = began
    for seed in itertools.count(options.first, options.stride):
        for failure in found.run(seed):
            print(f"seed {seed}: {failure if options.unshrunk else shrink(failure)}", flush=True)
        now, flown = time.monotonic(), found.counts["whole"] + found.counts["branches"]
        if flown >= options.sequences or now - began > 60 * options.minutes:
            break
        if now - reported > 30:
            reported = now
            print(f"seed {seed}: {found.progress()}", flush=True)
    print(found.coverage(), f"seeds {options.first} to {seed}: {found.progress()}", sep="\n")
    for kind, count in found.failed.most_common():
        print(f"{count:6}  {kind}")
    return bool(found.failed)


def replay(text):
    """Prints a line whenever anything changes, and twice a second."""
    sequence, before = Sequence.parse(text), None

    def show(flight):
        nonlocal before
        controller, output = flight.controller, flight.output
        state = (
            f"{output.phase.name} mode {controller.mode}{' armed' * controller.armed}{' landed' * controller.landed} "
            f"{sorted(flight.active)} {[alert.name for alert in output.alerts if not alert.past]} {output.reason}"
        )
        if state != before or flight.steps % 25 == 0:
            print(f"{flight.elapsed_s:5.2f} at {flight.position.round(2)} told {controller._target.round(2)} {state}")
        before = state

    flight = launch(sequence)
    if failure := fly(flight, sequence, each_step=show):
        before = None
        show(flight)
    print(failure or "No rule was broken.")
    return bool(failure)


parser = argparse.ArgumentParser(prog="python -m sequences", description=__doc__)
parser.add_argument("--replay", metavar="SEQUENCE", help="fly this one, as a failure prints it")
parser.add_argument("--sequences", type=int, default=100_000, help="stop after this many")
parser.add_argument("--minutes", type=float, default=math.inf, help="or after this long")
parser.add_argument("--first", type=int, default=0, help="the first seed")
parser.add_argument("--stride", type=int, default=1, help="from one seed to the next")
parser.add_argument("--branches", type=float, default=5, help="for each second of a whole sequence")
parser.add_argument("--starts", nargs="+", choices=STARTS, default=tuple(STARTS), help="begin only from these")
parser.add_argument("--sources", nargs="+", choices=SOURCES, default=SOURCES, help="of the pose; seeds take turns")
parser.add_argument("--unshrunk", action="store_true", help="print failures as they are")
arguments = parser.parse_args()
sys.exit(replay(arguments.replay) if arguments.replay else search(arguments))
