"""The one grammar of --where, I() and --equation: a tree of plain data, never run as code."""
