"""Values from R, and the fit that they are of. reference/r_values.R makes them."""

import numpy as np
import pandas as pd
from support import ROOT, SALES

import regress_cli as regress

R = pd.read_csv(ROOT / "tests/reference/r_values.csv").groupby("name").value.apply(np.array)
NEW = {"tv": 100, "radio": 20, "print": 30, "region": "south"}
INTERVAL = ["prediction", "prediction_low", "prediction_high"]


def fit(**options):
    return regress.fit(SALES, "sales", test_size=0, **options)
