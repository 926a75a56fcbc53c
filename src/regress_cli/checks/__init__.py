"""What to worry about. registry.py lists the checks; each returns findings, and prints nothing."""
