"""Data and helpers that several test files share."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from statsmodels.genmod import families
from typer.testing import CliRunner

from regress_cli.cli.app import build_app
from regress_cli.commands import export
from regress_cli.model.file import load_model
from regress_cli.spec.parsing import parse_spec

ROOT = Path(__file__).resolve().parent.parent
SALES = ROOT / "sample_data" / "sales.csv"
REGRESS = str(Path(sys.executable).with_name("regress"))
FIT = ("fit", SALES, "-t", "sales")
ALPHAS = [0.003, 0.05, 0.7]
TIGHT = {"tol": 1e-12, "max_iter": 100_000}
STATSMODELS = {
    "poisson": families.Poisson(),
    "gamma": families.Gamma(families.links.Log()),
    "binomial": families.Binomial(),
}


def run(*arguments, **options):
    """The real command, in a process of its own."""
    command = [REGRESS, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


def invoke(*arguments):
    """The command line in this process, for tests that need hundreds of runs."""
    return CliRunner().invoke(build_app(arguments[0]), list(map(str, arguments)))


def exported(path, to):
    return export.run(parse_spec("export", {"to": to}), path, load_model(Path(path))).decode()


def linear_data(rows=120, features=4, seed=0, labels=0, gaps=0.0, noise=1.0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, features)) + 0.5 * random.normal(size=(rows, 1))
    y = 20 + x @ (np.arange(features, 0, -1) / features * (np.arange(features) < 5))
    frame = pd.DataFrame(x * 10.0 ** (np.arange(features) % 3) + 3).add_prefix("x")
    if labels:
        shares = 0.6 ** np.arange(labels)
        codes = random.choice(labels, rows, p=shares / shares.sum())
        frame["g"] = [f"l{code}" for code in codes]
        y += np.cos(codes)
    for name in frame.columns[:2]:
        frame.loc[random.random(rows) < gaps, name] = np.nan
    return frame.assign(y=y + noise * random.normal(size=rows))


def clean(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "a": random.normal(50, 10, rows),
            "b": random.uniform(0, 1, rows),
            "k": random.integers(1, 7, rows),
            "g": random.choice(["p", "q"], rows),
        }
    )
    signal = 100 + 0.2 * frame.a - 5 * frame.b + 0.5 * frame.k + (frame.g == "q")
    return frame.assign(y=signal + random.normal(size=rows))


def drawn_target(family, linear, random):
    if family == "binomial":
        return 1.0 * (random.random(len(linear)) < 1 / (1 + np.exp(-linear)))
    mean = np.exp(linear)
    return 1.0 * random.poisson(mean) if family == "poisson" else random.gamma(2, mean / 2)


def estimates(result):
    return result.coefficients.estimate.to_numpy()


def codes(result, severity=None):
    findings = result.findings
    return set(findings.code[findings.severity == severity] if severity else findings.code)


def finding(result, code):
    return result.findings.set_index("code").loc[code]
