"""The sample data can be made again."""

import subprocess
import sys
from pathlib import Path

from support import ROOT


def test_the_sample_data_is_what_its_script_writes():
    subprocess.run([sys.executable, ROOT / "sample_data/generate.py", "."], check=True)
    written = list(Path().glob("*.csv"))
    assert len(written) == 6
    assert all(path.read_bytes() == (ROOT / "sample_data" / path).read_bytes() for path in written)
