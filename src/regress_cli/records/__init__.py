"""Plain frozen requests, results and findings."""
