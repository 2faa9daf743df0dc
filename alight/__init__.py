"""What both machines share: configuration, geometry and the link."""

import os

__version__ = "0.1.0"

# Libraries read these as they load, and every part of Alight imports this first.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # ONNX Runtime would report to its makers over the internet
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # its greeting would land in front of JSON output
