"""Arkret's rules as pure functions, with no I/O. The client calls them, and so does `readproof vectors`."""
