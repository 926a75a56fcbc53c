"""Records as rich tables, JSON, plots and HTML. Computes nothing."""
