"""Times regress beside its peers, as whole processes, and prints a Markdown table.

python benchmarks/run.py [main|others|memory] [-k TEXT] [--runs N]
"""

import argparse
import csv
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from cases import LASSO, MAIN, OTHERS, PREDICT, Case
from datasets import dataset

HERE = Path(__file__).resolve().parent
REGRESS = str(Path(sys.executable).with_name("regress"))


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str


def timed(command: list[str], folder: Path, piped: Path | None = None) -> Run:
    """GNU time measures the peak: a child forked from here would start with our own."""
    peak, started = folder / "peak", time.perf_counter()
    with subprocess.Popen(["cat", piped or os.devnull], stdout=subprocess.PIPE) as feeder:
        done = subprocess.run(
            ["/usr/bin/time", "-f", "%M", "-o", peak, *command],
            cwd=folder,
            stdin=feeder.stdout,
            capture_output=True,
            text=True,
        )
    if done.returncode:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr}")
    return Run(time.perf_counter() - started, int(peak.read_text()) / 1000, done.stdout)


def ours(command: str, data: Path | str) -> list[str]:
    if command.startswith("api_"):
        return theirs(command, data)
    words = [word.format(data=data) for word in command.split()]
    return [REGRESS, *words, *([] if words[0] == "predict" else ["--json"])]


def theirs(name: str, data: Path | str) -> list[str]:
    if name.startswith("R:"):
        return ["Rscript", str(HERE / "peers.R"), name[2:], str(data)]
    return [sys.executable, str(HERE / "peers.py"), name, str(data)]


def our_answer(run: Run, path: str, folder: Path) -> float:
    if path == "prediction":
        with (folder / "ours.csv").open() as stream:
            return float(next(csv.DictReader(stream))["prediction"])
    value = json.loads(run.output)
    for step in path.split("/") if isinstance(value, dict) else []:
        value = value[int(step) if step.isdigit() else step]
    return value


def compare(case: Case, runs: int, folder: Path) -> str:
    path = dataset(*case.shape)
    piped, data = (path, "-") if " - " in case.command else (None, path)
    peers = [peer for peer in case.peers if shutil.which("Rscript") or peer.name[:2] != "R:"]
    label = f"| {case.title} | {case.shape[0]:,} x {case.shape[1]:,}"
    if not peers or not path.exists():
        return f"{label} | skipped: {path.name if peers else 'R'} is absent | | | | | |"
    if case.setup:
        timed(ours(case.setup[0], data), folder)
        timed(theirs(case.setup[1], data), folder)
    commands = [ours(case.command, data), *(theirs(peer.name, data) for peer in peers)]
    rounds = [[timed(command, folder, piped) for command in commands] for _ in range(runs)]
    for peer, run in zip(peers, rounds[-1][1:], strict=True):
        mine, other = our_answer(rounds[-1][0], peer.answer, folder), float(run.output)
        if not math.isclose(mine, other, rel_tol=peer.tolerance):
            raise SystemExit(f"{case.title}: regress says {mine}, but {peer.name} says {other}")
    seconds = [median(run.seconds for run in each) for each in zip(*rounds, strict=True)]
    peaks = [max(run.megabytes for run in each) for each in zip(*rounds, strict=True)]
    best = min(range(1, len(commands)), key=lambda index: seconds[index])
    return (
        f"{label} | {seconds[0]:.2f} | {peaks[0]:,.0f} | {peers[best - 1].name} | "
        f"{seconds[best]:.2f} | {peaks[best]:,.0f} | {seconds[best] / seconds[0]:.1f} |"
    )


def memory(folder: Path) -> None:
    """Ten times the rows, and a tenth of the budget. Spilling must not change the answer."""
    print("| Command | 1,000,000 rows | 10,000,000 rows | 1,000,000, `--memory 100MB` |")
    print("|---|--:|--:|--:|")
    tall, huge = dataset(1_000_000, 50), dataset(10_000_000, 50)
    commands = {
        "tune": LASSO,
        "fit -m huber": "fit {data} -t y -m huber",
        "fit": "fit {data} -t y",
        "evaluate": "evaluate model.joblib {data}",
        "predict": PREDICT,
        "diagnose": "diagnose {data} -t y",
    }
    for title, command in commands.items():
        small = timed([*ours(command, tall), "--memory", "100MB"], folder)
        usual, large = timed(ours(command, tall), folder), timed(ours(command, huge), folder)
        if small.output != usual.output:
            raise SystemExit(f"{command}: the answer depends on --memory")
        cells = (f"{run.seconds:.1f} s, {run.megabytes:,.0f} MB" for run in (usual, large, small))
        print(f"| `{title}` | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", default="main", choices=["main", "others", "memory"])
    parser.add_argument("-k", default="", help="only rows whose title or shape has this in it")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if options.table == "memory":
            memory(Path(name))
            return
        print("| Job | Rows x features | regress, s | MB | Fastest peer | s | MB | Ratio |")
        print("|---|--:|--:|--:|---|--:|--:|--:|")
        for case in MAIN if options.table == "main" else OTHERS:
            if options.k in f"{case.title} {case.shape[0]}x{case.shape[1]}":
                print(compare(case, options.runs, Path(name)), flush=True)


if __name__ == "__main__":
    main()
