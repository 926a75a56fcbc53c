"""Times one search on local Dask clusters of one and two workers, and counts the bytes moved."""

import json
import tempfile
from pathlib import Path
from statistics import median

import psutil
import pyarrow.csv
from cases import LASSO
from datasets import table
from distributed import LocalCluster
from run import ours, timed

PARTS, ROWS_A_PART = 8, 250_000


def loopback_bytes() -> int:
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "parts").mkdir()
        for part in range(PARTS):
            pyarrow.csv.write_csv(table(ROWS_A_PART, 50, "", part), folder / f"parts/{part}.csv")
        size = (folder / "parts/0.csv").stat().st_size
        print(f"{PARTS} parts of {ROWS_A_PART:,} x 50, {size / 1e6:.0f} MB each\n")
        command = ours(LASSO, "parts")
        local = [timed(command, folder) for _ in range(3)]
        print("| Run on | Seconds | MB moved per part |\n|---|--:|--:|")
        print(f"| This machine, 2 threads | {median(run.seconds for run in local):.1f} | |")
        for workers in (1, 2):
            options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
            with LocalCluster(n_workers=workers, **options) as cluster:
                before, address = loopback_bytes(), cluster.scheduler_address
                runs = [timed([*command, "--scheduler", address], folder) for _ in range(3)]
                moved = (loopback_bytes() - before) / len(runs) / PARTS / 1e6
            alphas = {json.loads(run.output)["model"]["alpha"] for run in (*runs, *local)}
            if len(alphas) > 1:
                raise SystemExit(f"The runs disagree: {alphas}")
            seconds = median(run.seconds for run in runs)
            print(f"| Workers of one thread: {workers} | {seconds:.1f} | {moved:.1f} |")


if __name__ == "__main__":
    main()
