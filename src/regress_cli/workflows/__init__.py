"""One command a file: a request in, a record out."""
