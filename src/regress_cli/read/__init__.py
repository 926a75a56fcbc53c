"""Bytes to cells: containers, formats, and what a column's cells say about its type."""
