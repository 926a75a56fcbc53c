"""The test RMSE of --model gam and of `tune`, as ratios to a tuned LightGBM's.

python benchmarks/accuracy.py [--splits N]

The real data sets come with scikit-learn and statsmodels, whose documentation credits them. The
others are Friedman's (1991) test functions. It needs the package `lightgbm`.
"""

import argparse
import time
from collections.abc import Iterator
from statistics import geometric_mean

import lightgbm
import numpy as np
import pandas as pd
from sklearn import datasets as generated
from sklearn.model_selection import train_test_split
from statsmodels import datasets as bundled

import regress_cli as regress


def data_sets() -> Iterator[tuple[str, pd.DataFrame]]:
    """The target of each is y."""
    real = {
        "RAND doctor visits": (bundled.randhie, "mdvis", []),
        "Fair's affairs": (bundled.fair, "affairs", []),
        "Election study, age": (bundled.anes96, "age", ["logpopul"]),
        "Travel cost": (bundled.modechoice, "invc", ["individual", "gc"]),
        "Grunfeld investment": (bundled.grunfeld, "invest", []),
    }
    for name, (source, target, unused) in real.items():
        yield name, source.load_pandas().data.drop(columns=unused).rename(columns={target: "y"})
    yield "Diabetes", generated.load_diabetes(as_frame=True).frame.rename(columns={"target": "y"})
    tumours = generated.load_breast_cancer(as_frame=True).data
    yield "Tumour concavity", tumours.rename(columns={"worst concavity": "y"})
    for number, noise in ((1, 1.0), (2, 125.0), (3, 0.1)):
        x, y = getattr(generated, f"make_friedman{number}")(5000, noise=noise, random_state=0)
        yield f"Friedman {number}", pd.DataFrame(x).add_prefix("x").assign(y=y)


def boosted(frame: pd.DataFrame, seed: int) -> float:
    """At rate 0.05, with 4 or 31 leaves and up to 1,500 rounds, chosen by five folds."""
    x = pd.get_dummies(frame.drop(columns="y")).to_numpy(float)
    x, x_test, y, y_test = train_test_split(x, frame.y, test_size=0.2, random_state=seed)
    trials = []
    for leaves in (4, 31):
        settings = {"learning_rate": 0.05, "num_leaves": leaves, "verbose": -1, "num_threads": 1}
        stopping = [lightgbm.early_stopping(50, verbose=False)]
        folds = lightgbm.cv(
            settings | {"metric": "l2"},
            lightgbm.Dataset(x, y),
            1500,
            stratified=False,
            callbacks=stopping,
        )
        trials.append((folds["valid l2-mean"][-1], len(folds["valid l2-mean"]), settings))
    _, rounds, settings = min(trials, key=lambda trial: trial[0])
    predicted = lightgbm.train(settings, lightgbm.Dataset(x, y), rounds).predict(x_test)
    return float(np.sqrt(np.mean((predicted - y_test) ** 2)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, default=3)
    seeds, ratios = range(parser.parse_args().splits), []
    print("| Data | Rows x features | `gam` | `tune` | `gam`, s |\n|---|--:|--:|--:|--:|")
    for name, frame in data_sets():
        peers, started = [boosted(frame, seed) for seed in seeds], time.perf_counter()
        gams = [regress.fit(frame, "y", model="gam", seed=seed) for seed in seeds]
        seconds = (time.perf_counter() - started) / len(seeds)
        tuned = [regress.tune(frame, "y", seed=seed) for seed in seeds]
        errors = ([each.metrics.rmse["test"] for each in own] for own in (gams, tuned))
        ratios.append(pair := [geometric_mean(np.divide(own, peers)) for own in errors])
        shape = f"{len(frame):,} x {frame.shape[1] - 1}"
        print(f"| {name} | {shape} | {pair[0]:.2f} | {pair[1]:.2f} | {seconds:.1f} |", flush=True)
    gam, tune = map(geometric_mean, zip(*ratios, strict=True))
    print(f"| Geometric mean | | {gam:.2f} | {tune:.2f} | |")


if __name__ == "__main__":
    main()
