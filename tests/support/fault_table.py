"""Each fault of the demo, with what must be seen and how the flight must end."""

STOPS, CARRIES_ON = "the drone stops and lands", "the pilot's landing is still safe"
# A fault with how long it lasts, what the pilot must be shown, and how the flight must end.
TABLE = [
    ("gamepad", "", {"CONTROLS_LOST", "HOLD"}, None),
    ("gamepad", "+1", {"CONTROLS_LOST", "HOLD"}, CARRIES_ON),
    ("camera", "", {"CAMERA"}, CARRIES_ON),
    ("camera-frozen", "", {"CAMERA"}, CARRIES_ON),
    ("cameras", "", {"BLIND"}, None),
    *(
        (name, "", {"POSE_LOST"}, STOPS)
        for name in ("pose", "pose-zero", "pose-frozen", "pose-jump", "pose-flip", "pose-other")
    ),
    ("pose", "+0.4", {"POSE_LOST", "HOLD"}, CARRIES_ON),
    ("link", "", {"LINK_LOST"}, STOPS),
    ("link", "+0.5", {"HOLD"}, CARRIES_ON),
    ("basestation", "", set(), STOPS),
    ("basestation", "+0.1", set(), None),
    ("companion", "", {"LINK_LOST"}, None),
    ("companion", "+0.1", {"HOLD"}, None),
    ("takeover", "", {"RADIO"}, None),
    ("takeover", "+2", {"RADIO", "HOLD"}, CARRIES_ON),
    ("radio", "", {"RADIO_OFF"}, None),
    ("battery", "", {"BATTERY_EMPTY", "LAND"}, None),
    ("ekf", "", {"ESTIMATOR", "LAND"}, None),
    ("refusal", "+12", {"AUTOPILOT_SAYS"}, CARRIES_ON),
    ("chatter", "", set(), CARRIES_ON),
    ("disk", "", {"RECORDING"}, CARRIES_ON),
    ("cockpit", "", {"COCKPIT"}, CARRIES_ON),
]
