"""Files in, typed chunks out: sources, layout, cell types, passes, splits and written rows."""
