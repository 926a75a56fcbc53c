"""Choosing a candidate by cross-validation: proposing, scoring and choosing, kept apart."""
