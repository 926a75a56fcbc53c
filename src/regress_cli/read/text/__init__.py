"""Delimited text: where its table is, and its records as cells."""
