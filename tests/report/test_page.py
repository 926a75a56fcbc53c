"""The HTML page."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support import linear_data

import regress_cli as regress


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
@pytest.mark.parametrize("width", [500, 1300])
def test_the_page_in_a_browser(width, tmp_path):
    name = "<img src=x onerror=alert(1)> $a_$"
    regress.diagnose(linear_data().rename(columns={"x0": name}), target="y", report="r.html")
    # The page forbids scripts, so a copy without that rule measures it.
    page = re.sub("<meta http-equiv[^>]*>", "", Path("r.html").read_text(encoding="utf-8"))
    probe = """<script>onload = () => document.title = JSON.stringify([
        document.images.length, [...document.images].filter(i => i.naturalWidth).length,
        document.documentElement.scrollWidth <= innerWidth, document.body.innerText.includes('$a_$')
    ])</script>"""
    Path("probe.html").write_text(page + probe, encoding="utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += f" --disable-component-update --disable-sync --window-size={width},900 --dump-dom"
    flags += " --no-sandbox" * (os.geteuid() == 0)
    command = [
        "chromium",
        *flags.split(),
        f"--user-data-dir={tmp_path}/profile",
        (tmp_path / "probe.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    figures = page.count("<figure>")
    assert figures > 5
    assert f"<title>[{figures},{figures},true,true]</title>" in dom
