"""A whole command: check the request, run its workflow, apply the gates, write the files."""
