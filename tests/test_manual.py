"""The manual says what the program does."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from manual import PAGES, refreshed, shell
from support import ROOT, SALES

from regress_cli.checks.registry import TITLES
from regress_cli.spec import limits
from regress_cli.spec.usage import COMMANDS


def text_of(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def roughly(text):
    """The last digits of a full-precision number depend on the processor."""
    return re.sub(r"\d+\.\d{8,}", lambda found: f"{float(found[0]):.5f}", text)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_is_current(page, tmp_path):
    text = page.read_text(encoding="utf-8")
    assert roughly(text) == roughly(refreshed(page, tmp_path)), "run `make docs`"
    assert all((page.parent / link).exists() for link in re.findall(r"\]\(([^)#:]+)[)#]", text))
    if scripts := re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        Path("script.py").write_text("\n".join(scripts), encoding="utf-8")
        done = shell("python script.py", tmp_path)
        assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("name", COMMANDS)
def test_the_examples_in_the_help_run(name, tmp_path):
    for copy in ("sales.csv", "new.csv", "latest.csv"):
        pd.read_csv(SALES)[:: 1 if copy == "sales.csv" else 2].to_csv(copy, index=False)
    shell("regress fit sales.csv -t sales -f tv,region", tmp_path)
    shutil.copy("model.joblib", "old.joblib")
    shutil.copy("model.joblib", "new.joblib")
    for example in COMMANDS[name].examples:
        done = shell(example, tmp_path)
        assert done.returncode in ((0, 4) if "--fail-on" in example else (0,)), done.stderr


def test_every_finding_and_limit_is_documented():
    assert all(f"`{code}`" in text_of("findings.md") for code in TITLES)
    stated = text_of("input.md")
    for size in (value for name, value in vars(limits).items() if name.isupper()):
        assert any(
            f" {each}" in stated
            for each in (f"{size:,}", f"{size // 10**6} MB", f"{size // 10**9} GB")
        )


def test_the_nightly_script_keeps_the_old_model_when_the_gate_fails(tmp_path):
    nightly = f"bash {ROOT}/docs/nightly.sh {{}} sample_data/sales_new.csv"
    assert shell(nightly.format(SALES), tmp_path).returncode == 0
    model, scored = Path("live.joblib").read_bytes(), pd.read_csv("scored.csv")
    assert scored.prediction_low.notna().sum() == 4
    Path("scored.csv").unlink()
    pd.read_csv(SALES).assign(sales=lambda f: f.sales.to_numpy()[::-1]).to_csv(
        "spoilt.csv", index=False
    )
    done = shell(nightly.format("spoilt.csv"), tmp_path)
    assert (done.returncode, "keeping" in done.stderr) == (0, True)
    assert Path("live.joblib").read_bytes() == model
    assert pd.read_csv("scored.csv").equals(scored)
