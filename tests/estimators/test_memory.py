"""Work that cannot stream is refused where it would not fit."""

from pathlib import Path

import pytest
from support import linear_data

import regress_cli as regress
from regress_cli.estimators import memory


@pytest.mark.parametrize(
    ("membership", "limit"),
    [("0::/jobs/one", "jobs/memory.max"), ("4:memory:/docker/a", "memory/memory.limit_in_bytes")],
)
def test_a_containers_limit_counts(monkeypatch, membership, limit):
    Path("own").write_text(membership + "\n")
    Path(limit).parent.mkdir()
    monkeypatch.setattr(memory, "_OWN_GROUPS", Path("own"))
    monkeypatch.setattr(memory, "_GROUPS", Path())
    Path(limit).write_text("max\n")
    regress.fit(linear_data(), "y", model="quantile")
    Path(limit).write_text("4096\n")
    with pytest.raises(regress.DataError, match="needs all its rows in memory"):
        regress.fit(linear_data(), "y", model="quantile")
