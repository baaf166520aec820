"""The reference Station as plain rules with no I/O. `station.Station` puts the parts together."""
