"""No failure or race damages a file, with real processes."""

import resource
import subprocess
from pathlib import Path

import pytest
from support import FIT, REGRESS, SALES, linear_data, run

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


@pytest.mark.parametrize(
    "arguments",
    [
        ("export", "m.joblib", "--to", "sql", "-o"),
        ("predict", "m.joblib", "new.csv", "-o"),
        ("evaluate", "m.joblib", "new.csv", "--report"),
        ("diagnose", "m.joblib", "new.csv", "--row-stats"),
    ],
    ids=lambda arguments: arguments[0],
)
def test_no_output_replaces_a_model_or_its_training_file(arguments):
    Path("trained.csv").write_bytes(SALES.read_bytes())
    Path("new.csv").write_bytes(SALES.read_bytes())
    regress.fit("trained.csv", "sales", out="m.joblib").save("other.json")
    Path("moved and grown.csv").write_bytes(SALES.read_bytes() + b"1,2,3,north,4\n")
    Path("trained.csv").write_bytes(SALES.read_bytes().replace(b"north", b"edited"))
    for name in ("other.json", "trained.csv", "moved and grown.csv"):
        before = Path(name).read_bytes()
        assert (run(*arguments, name).returncode, Path(name).read_bytes()) == (2, before)


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "link"])
def test_a_descriptor_is_written_to_and_not_replaced(name):
    run(*FIT)
    Path("link").symlink_to("/dev/stdout")
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        subprocess.run([REGRESS, "predict", "model.joblib", SALES, "-o", name], stdout=log)
    assert Path("log").read_text().startswith("earlier\ntv,radio")


def test_a_replaced_model_is_mentioned_and_its_backup_is_as_private():
    assert "in place of" not in run(*FIT).stderr
    Path("model.joblib").chmod(0o600)
    assert "model.joblib.bak" in run(*FIT).stderr
    assert {path.stat().st_mode & 0o777 for path in Path().iterdir()} == {0o600}


@pytest.mark.parametrize("data", ["f.csv", "-"])
def test_a_full_temporary_folder_is_one_message(data):
    linear_data(300).to_csv("f.csv", index=False)
    done = run(
        *("fit", data, "-t", "y", "--memory", "1KB"),
        input=Path("f.csv").read_text()[:3000],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert (done.returncode, len(done.stderr.splitlines())) == (3, 2)
    assert "TMPDIR" in done.stderr
