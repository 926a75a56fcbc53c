"""One check a file. Each returns statistics and findings, and prints nothing."""
