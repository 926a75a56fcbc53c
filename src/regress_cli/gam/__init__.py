"""Choosing a GAM's terms, penalties and scale, from a sample of its training rows."""
