"""A reader for each kind of vector in upstream's fixtures. Each turns one item into function calls."""
