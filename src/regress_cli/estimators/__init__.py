"""From a table and a split to a fit. The passes that fit and score are here."""
