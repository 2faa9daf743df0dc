"""The guard's parameters. Each name ends in its unit, and each comment begins with its origin.

"Specified" is a promise in docs/assistant.md. "Tuned" was set on simulated landings. "Chosen" is a judgement.
"""

# The pilot's stick
DESCENDING_MPS = 0.05  # chosen: a stick further down than this asks to descend
DELIBERATE_MPS = 0.18  # chosen: further down than a trembling thumb goes
QUIET_MPS = 0.1  # chosen: a sideways stick that is as good as centred
GENTLE_MPS, FIRM_MPS = 0.3, 0.8  # specified: the assistant's authority fades between these
PUSHING_MPS, INSISTING_MPS = 0.35, 0.45  # tuned: more than a gentle correction, and plainly so
PULSE_GAP_S = 1.0  # tuned: people fly in pulses, and wait about this long between two
MOVED_ON_S = 0.6  # tuned: of flying without descending, after which the pilot gets a fresh choice

# Choosing a platform
MIN_LOOK_S, MAX_LOOK_S = 0.8, 5.0  # tuned: a descent waits this long for a choice, at rest and on the move
TAKE_CONFIDENCE, KEEP_CONFIDENCE = 0.5, 0.15  # tuned: of the policy, to take a platform and to keep it
SURE_CONFIDENCE = 0.9  # tuned: to take one while the pilot is still pushing, or is between two pulses
MAX_CHOICES = (
    4  # chosen: in one descent, after which only a push changes the platform, so that it cannot swing for good
)
DOUBT_S = 1.0  # specified: of a push that the policy takes for a change of mind
STALEMATE_S = 5.0  # chosen: a push that has kept it off the platform for this long is taken so too
SNAP_M = 0.35  # tuned: from the policy's goal to the platform that it must have meant
REACH_M = 0.76  # specified as 0.65, plus the aim's error: from the pilot's aim to a platform
COASTED_REACH_M = 1.1  # tuned: the same, for a pilot who started down in reach and coasted on
SWITCH_S = 0.2  # chosen: another platform must be the likeliest for this long before it is shown
HOVERED_S = 0.3  # chosen: after this long at rest, what is shown is a promise
ACROSS_WEIGHT = 2.0  # chosen: for the direction pad, a metre to one side counts as this many straight on
LEFT_BEHIND_M = 0.25  # chosen: of stick away from a named platform, after which the name lapses out of reach
TOO_LOW_TO_REDIRECT_M = 0.12  # tuned: a landing from this clearance cannot be stopped before it touches
DITHER_M = 0.5  # chosen: flown to and fro, beyond twice the ground gained, before it settles for the pilot
COMMITTED_M = 0.3  # tuned: this near and this low, the cameras no longer see round the platform
STEP_REACH_M = 0.6  # chosen: the furthest step to firm ground; enough to clear a berth
LONG_STEP_REACH_M = 1.0  # chosen: the same once the pilot has given up a platform; enough to get off it
APPROACH_MPS, SETTLING_S = 0.45, 0.8  # measured: an approach's mean speed, and the time that it takes to start and stop

# Room round the drone
BERTH_M = 0.15  # specified: from the propellers to anything that may reach their height
OVERHANG_REACH_M = 1.0  # chosen: a shelf's board or a person's arm may reach this far from what stands on the ground
LEG_BERTH_M = 0.06  # tuned: from the feet to anything higher, since ground effect pushes the drone about
EASING_GAIN_PER_S = 3.0  # chosen: the speed, per metre of room, toward what is not yet in view
UNDER_PROPELLERS_M = 0.06  # chosen: their tips dip this far at 12° of tilt
UNDER_FEET_M = 0.04  # chosen: the map's error in height
AMPLE_MARGIN_M, KEPT_MARGIN_M = 0.07, 0.05  # tuned: of ground beyond the feet, to choose a spot and to keep it
WIDE_MARGIN_M = 0.11  # tuned: the same for a step aside, which would otherwise end on the toe of a ramp
TIGHT_MARGIN_M = 0.035  # tuned: the same near the middle of a narrow platform, where the map's errors cancel
NEAR_MIDDLE_M = 0.04  # tuned
LANDING_MARGIN_M = 0.028  # tuned: the same to touch down, wherever the air has pushed it
DRIFT_MARGIN_M = 0.025  # chosen: added to the margins that choose a spot, while the pose drifts
FLAT_M = 0.013  # tuned: the most that firm ground departs from its mean, beyond the cameras' noise

# Holding
LOOK_CLEARANCE_M = 0.6  # tuned: from this far over a platform, the cameras still see those beside it
WAIT_CLEARANCE_M = 0.7  # tuned: the same with a margin, while it waits for the pilot to stop
LOOK_ROUND_M = 0.7  # tuned: the radius of ground that it stays over while it looks
WATCH_CLEARANCE_M = 1.5  # chosen: from here the cameras see a person's legs on any side of the platform
HOLD_CLEARANCE_M = 0.25  # chosen: over an edge
MIN_HOLD_CLEARANCE_M, RECOVERY_MPS = 0.07, 0.08  # tuned: a long hold sinks in downdraughts, and climbs back
STOP_BELOW_M = 1.15  # specified as the last metre: a disturbance stops the descent below this clearance
DISTURBANCE_RADIUS_M = 0.45  # chosen: round the landing spot; it takes in the edges of the usual platform
MIN_STOP_S = 0.8  # chosen: long enough to see whether the disturbance goes on
RETREAT_MPS = 0.3  # chosen: from something that has come inside the berth
REGAIN_BERTH_MPS = 0.12  # chosen: the same while it brakes for the pilot, after a drift has carried it in

# Asking
HEARD_S = 0.8  # chosen: of a steady push or a long release, neither of which a tapping thumb gives
RELEASE_S = 0.25  # chosen: the shortest release that is meant

# Landing
SINK_GAIN_PER_S, SINK_LOOKAHEAD_S = 1.5, 0.45  # tuned: for setpoints up to 0.2 s late
FUNNEL_BOTTOM_M, FUNNEL_TOP_M = 0.04, 0.30  # tuned: its radius at the surface, and at LOOK_CLEARANCE_M
DRIFT_LOOKAHEAD_S = 0.35  # tuned
SAME_GOAL_M, SAME_GOAL_SHARE = 0.05, 0.25  # tuned: the policy flies while its goal is this near the spot,
LEEWAY_MPS, LEEWAY_SHARE = 0.1, 0.6  # tuned: and its velocity this near the landing controller's
OVER_SPOT_M, OFF_SPOT_M = 0.1, 0.2  # chosen: the landing begins within the first, and ends beyond the second
PATIENT_S, IMPATIENT_S, MAX_SLACK_M = 1.5, 3.5, 0.15  # tuned: kept off the middle, it accepts firm ground near it
TOUCHING_M = 0.035  # tuned
SLOW_MPS, SPEED_PER_CLEARANCE_PER_S = 0.14, 4.0  # tuned: sideways at contact, and what each metre of clearance adds
TOUCHDOWN_MPS = 0.225  # tuned: slower would be softer, but would linger in ground effect and land less true
LAST_METRE_MPS, LAST_METRE_M = 0.6, 0.8  # tuned: slow enough to stop over something that is put down below
FLOOR_DESCENT_MPS = 0.5  # chosen: leaves time to hear the announcement and abort
FLOOR_WARNING_S = 1.3  # specified as a second, plus the last centimetres: the least that a floor landing is announced
WARNING_FADE = 0.25  # chosen: each second without the announcement takes back this much of it
CREEP_MPS = 0.22  # chosen: soft enough to meet the ground at any moment

# Telling
MIN_SHOWN_S, SETTLED_REASON_S = 0.6, 0.2  # chosen: a reason stays this long, and its successor must last this long
