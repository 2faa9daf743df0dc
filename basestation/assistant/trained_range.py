"""The platforms that the networks are trained on. The simulator draws from this range, and flight keeps to it."""

WIDTH_SHARES = (0.9, 1.5)  # of a model folder's usual width
LOWEST_M, TALLEST_M = 0.08, 0.4
OPEN_GROUND_M = 0.75  # from the middle; fewer than 1 in 20 have anything as high as the propellers this near
