"""Writes ticks.csv, landings.csv and answers.csv, in memory that does not grow with the ticks."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from alight.files import Purpose, writing
from alight_tools.debrief.columns import LANDING, TICK, answers_table, landings_table
from alight_tools.debrief.files import Places, find_recordings, spread
from alight_tools.debrief.flight import Flight
from alight_tools.debrief.roster import note_on, take_roster
from alight_tools.debrief.spreadsheet import LANDINGS, open_table, write_rows, write_table
from alight_tools.debrief.tables import read_in_blocks

_TICKS = Purpose("a table of ticks", rb"^\xef\xbb\xbfflight,time_s,[a-z_,]*,alerts\r\n")
_ANSWERS = Purpose("a table of answers", rb"^\xef\xbb\xbfpilot,course,[a-z_,]*,answer\r\n")
_WORTH_WORKERS_BYTES = 150_000_000


def export(places: Places, folder: Path) -> dict[str, Any]:
    found = find_recordings(places)
    with writing() as outputs:
        ticks_file = open_table(outputs, folder / "ticks.csv", _TICKS, ("flight", *(TICK.names or ())))
        landings_file = open_table(outputs, folder / "landings.csv", LANDINGS, LANDING.names or ())
        # Each flight's rows wait in a file of their own, so that one which proves damaged leaves none behind.
        with tempfile.TemporaryDirectory(prefix=".alight-", dir=folder) as parts:
            written = spread(partial(_write_part, parts), found, _WORTH_WORKERS_BYTES)
            ticks = 0
            for number, (_, part) in enumerate(written):
                with part.open(encoding="utf-8", newline="\r\n") as lines:
                    for line in lines:
                        ticks_file.write(f"{number},{line}")
                        ticks += 1
                part.unlink()
        roster = take_roster([flight for flight, _ in written], found)
        landings = landings_table(roster.flights)
        write_rows(landings_file, landings)
        if roster.answers or (folder / "answers.csv").exists():  # an earlier export's must not outlive its flights
            write_table(outputs, folder / "answers.csv", _ANSWERS, answers_table(roster.answers))
    voided = note_on([f for f in roster.flights if f.voided], roster.flights, "were voided, and are marked so.")
    return {
        "files": [str(draft.path) for draft in outputs.drafts],
        "flights": len(roster.flights),
        "ticks": ticks,
        "landings": len(landings),
        "notes": [*roster.notes, *voided],
        "refused": roster.refused,
    }


def _write_part(folder: str, path: Path) -> tuple[Flight, Path]:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="", dir=folder, delete=False) as part:
        return read_in_blocks(path, partial(write_rows, part)), Path(part.name)
