"""No failure or race damages a file, with real processes."""

import resource
import subprocess
from pathlib import Path

from support import FIT, REGRESS, SALES, run

import regress_cli as regress


def test_a_full_disk_damages_nothing():
    run(*FIT)
    run(*FIT, "--drop", "print")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert sorted(map(str, before)) == ["model.joblib", "model.joblib.bak"]
    done = run(*FIT, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
    assert (done.returncode, "Cannot write model.joblib" in done.stderr) == (3, True)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_jobs_at_once_in_one_folder_leave_whole_models():
    jobs = [subprocess.Popen([REGRESS, *FIT, "-q", "--seed", str(seed)]) for seed in range(6)]
    assert [job.wait() for job in jobs] == [0] * 6
    assert all(regress.load(path).data.rows_read == 200 for path in Path().iterdir())


def test_an_output_never_replaces_a_file_on_standard_input():
    Path("s.csv").write_bytes(SALES.read_bytes())
    with Path("s.csv").open() as stream:
        assert run("fit", "-", "-t", "sales", "--report", "s.csv", stdin=stream).returncode == 2
    assert Path("s.csv").read_bytes() == SALES.read_bytes()
