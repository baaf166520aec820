"""`readproof vectors`: Arkret's fixture files and our own, run against an agent's pure functions."""
