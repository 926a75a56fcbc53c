"""Predictions for a file of any size: computed as it is parsed, rendered, and written."""
