"""Options: what they are, how they are parsed, and which combinations are refused."""
