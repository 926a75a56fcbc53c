"""Seeded rows whose target follows a family, with an exposure e and a weight w."""

import numpy as np
from support import drawn_target, linear_data


def drawn(name, rows=400, seed=0, **options):
    frame, random = linear_data(rows, 3, seed, labels=3, **options), np.random.default_rng(seed + 1)
    frame = frame.assign(e=random.uniform(0.5, 2, rows), w=random.uniform(0.5, 2, rows))
    linear = (frame.y - 20) / 3 + np.log(frame.e) * (name != "binomial")
    return frame.assign(y=drawn_target(name, linear.to_numpy(), random))
