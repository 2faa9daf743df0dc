"""Where the tests find their files."""

from pathlib import Path

SUPPORT = Path(__file__).parent
ROOT = SUPPORT.parents[1]
STORED = SUPPORT.parent / "stored"  # by earlier releases, and reference results
OUTSIDE_DATA = ROOT.parent / "shared" / "data"
