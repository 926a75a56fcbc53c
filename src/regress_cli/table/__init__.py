"""Typed rows: chunks, spilling, splits, and the executors that pass over them."""
