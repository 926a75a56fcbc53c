import pandas as pd
import pytest
from support import SALES

from regress_cli.read.text import delimited


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("COLUMNS", "FORCE_COLOR", "NO_COLOR", "GITHUB_ACTIONS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def sales():
    return pd.read_csv(SALES).dropna().reset_index(drop=True)


@pytest.fixture
def tiny_blocks(monkeypatch):
    """Makes a small file a stream of many chunks."""
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 100)
    monkeypatch.setattr(delimited, "_SHORT_TAIL", 400)
