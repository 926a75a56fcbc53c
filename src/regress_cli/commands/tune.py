"""`tune`: `fit`, with a Spec that lists several estimators, so that a search comes first."""

from regress_cli.commands.fit import run

__all__ = ["run"]
