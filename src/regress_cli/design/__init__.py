"""From a table's columns to a model's: terms, formulas, and what they learn from the rows."""
