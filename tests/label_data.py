"""Rows with columns of many labels, and the dense fit that sparse ones are held to."""

from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pandas as pd
from support import drawn_target

from regress_cli.design import sparse


def labelled(seed, rows=400, sizes=(40, 30), family="gaussian"):
    """`g` is text and `h` whole numbers, both of uneven sizes. `k` is a few labels."""
    random = np.random.default_rng(seed)
    g, h = (random.choice(n, rows, p=random.dirichlet(np.full(n, 4.0))) for n in sizes)
    effects = random.normal(size=sizes[0])[g] + random.normal(size=sizes[1])[h]
    x, z, k = effects + random.normal(size=rows), random.normal(size=rows), random.choice(3, rows)
    linear = 0.3 * x - 0.2 * z + 0.4 * effects + 0.2 * k
    y = 10 + linear + random.normal(size=rows) * (0.5 + abs(z))
    return pd.DataFrame(
        {
            "g": [f"g{code}" for code in g],
            "x": 100 + 7 * x,
            "h": 1000 + 3 * h,
            "z": z,
            "k": np.array(["red", "green", "blue"])[k],
            "w": random.uniform(0.5, 2, rows),
            "c": random.choice(25, rows),
            "y": y if family == "gaussian" else drawn_target(family, 1 + linear / 2, random),
        }
    )


@contextmanager
def sparse_above(columns):
    """So that small data can take the path of very many labels."""
    with patch.object(sparse, "MOST_DENSE", columns):
        yield


def both_ways(command, *arguments, **options):
    """With the labels expanded, and with them sparse."""
    with sparse_above(10**9):
        dense = command(*arguments, **options)
    with sparse_above(10):
        return dense, command(*arguments, **options)
