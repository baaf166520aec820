"""A reader for each kind of vector. Each turns one item into function calls."""
