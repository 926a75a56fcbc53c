"""For each finding, a way to bring it about: a change to clean data, and any options."""

import numpy as np
import pandas as pd
from support import clean


def wandering(random, rows):
    return np.convolve(random.normal(size=rows + 4), np.ones(5), "valid")


# Each is a warning from diagnose.
FAULTS = {
    "nonlinearity": lambda f, r: f.assign(y=f.y + ((f.a - 50) / 10) ** 2),
    "heteroscedasticity": lambda f, r: f.assign(y=f.y + 6 * f.b * r.normal(size=len(f))),
    "non_normal_residuals": lambda f, r: f.assign(y=f.y + 2 * r.lognormal(size=len(f))),
    "autocorrelation": lambda f, r: f.assign(y=f.y + wandering(r, len(f))),
    "collinearity": lambda f, r: f.assign(c=f.a + r.normal(size=len(f))),
    "influential_rows": lambda f, r: f.assign(a=f.a.where(f.index != 9, 400)),
    "target_leak": lambda f, r: f.assign(c=np.log(f.y - f.y.min() + 1)),
    "duplicate_rows": lambda f, r: pd.concat([f, f[:40]]),
    "numeric_labels": lambda f, r: f.assign(y=f.y + 3 * (f.k % 2)),
    "suspected_missing_code": lambda f, r: f.assign(a=f.a.where(f.index % 30 > 0, -999)),
    "too_few_rows": lambda f, r: f[:12],
    "overfitting": lambda f, r: f[:60].join(pd.DataFrame(r.normal(size=(60, 40))).add_prefix("n")),
    "no_better_than_baseline": lambda f, r: f.assign(
        y=np.tile([1, 1, -1, -1], 100), a=np.tile([1, 2], 200)
    )[["a", "y"]],
    "aliased_term": lambda f, r: f.assign(c=f.a - f.b),
    "similar_labels": lambda f, r: f.assign(g=f.g.where(f.index % 9 > 0, "P")),
    "mixed_units": lambda f, r: f.assign(
        c=[f"{n % 30} {'kg' if n % 7 else 'lb'}" for n in f.index]
    ),
    "rows_dropped": lambda f, r: f.assign(b=f.b.where(f.index % 3 > 0)),
    "wrong_family": lambda f, r: f.assign(y=r.poisson(np.exp((f.a - 50) / 10))),
}
OTHERS = {
    "column_set_aside": (lambda f, r: f.assign(day=pd.date_range("2024", periods=len(f))), ""),
    "rows_skipped": (lambda f, r: pd.concat([f, pd.DataFrame({"a": ["Source: us"]})]), ""),
    "gaps_filled": (FAULTS["rows_dropped"], "--missing mean"),
    "alpha_at_edge": (lambda f, r: f, "--model ridge --alphas 1e3,1e4"),
    "all_terms_zero": (lambda f, r: f, "--model lasso --alpha 99"),
    "not_converged": (lambda f, r: f, "--solver gd --epochs 1"),
    "unseen_level": (
        lambda f, r: f.assign(g=f.g.where(f.index % 9 > 0, "n" + f.index.astype(str))),
        "",
    ),
    "extrapolation": (lambda f, r: f, ""),
    "separation": (lambda f, r: f.assign(y=1 * (f.a > 50)), "--family binomial"),
    "no_better_than_naive": (
        lambda f, r: f.assign(t=f.index + 5, y=f.y + 9 * r.normal(size=len(f)).cumsum()),
        "--time t",
    ),
}


def plant(code):
    """Writes f.csv, and new.csv with other rows like it. Returns the options that a fit needs."""
    change, options = OTHERS.get(code) or (FAULTS[code], "")
    for name, seed in (("f.csv", 0), ("new.csv", 1)):
        frame = clean(400, seed)
        frame["a"] *= 3 if code == "extrapolation" and seed else 1
        change(frame, np.random.default_rng(seed + 99)).to_csv(name, index=False)
    return options.split()
