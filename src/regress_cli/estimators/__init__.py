"""A Table and a Split become a fitted model. The passes over the rows live here."""
