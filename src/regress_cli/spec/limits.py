"""Sizes past which input is refused before its memory is taken. docs/input.md lists them."""

LINE_BYTES = 16_000_000
COLUMNS = 20_000
LABELS = 10_000
# In a column that is absorbed or penalised. Those do not count among the terms.
MANY_LABELS = 1_000_000
# Of those and their interactions, in all.
SPARSE_TERMS = 5_000_000
TERMS = 100_000
DEGREE = 20
SPLINE_PIECES = 50
EXPRESSION_CHARACTERS = 100_000
EXPRESSION_DEPTH = 32
# Of the SQL for one expression, which repeats the arguments that it must guard.
SQL_CHARACTERS = 1_000_000
GROUPS = 10_000
CANDIDATES = 5_000
FOLDS = 100
LEAVE_ONE_OUT_REFITS = 500
# The exact solver holds min(rows, terms) x terms numbers for each fold.
SUMMARY_CELLS = 25_000_000
WORKBOOK_BYTES = 1_000_000_000
WORKBOOK_CELLS = 50_000_000
MODEL_BYTES = 1_000_000_000
# Of more training rows than this, a model keeps the hashes of a sample.
ROWS_REMEMBERED = 65_536
GROUPED_ROWS_REMEMBERED = 1_000_000
