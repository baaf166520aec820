"""`readproof vectors`: Arkret's own fixture files, run against an agent's pure functions."""
