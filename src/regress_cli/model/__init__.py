"""The saved Model: its file, its predictions, its scikit-learn Pipeline and its exports."""

from typing import Any


def restore(document: str) -> Any:
    """The fitted scikit-learn Pipeline for a model's JSON.

    Every model file names this function, so it can never move or be renamed.
    """
    from regress_cli.model.file import decode
    from regress_cli.model.pipeline import fitted_pipeline

    return fitted_pipeline(decode(document.encode(), "The model").model)
