"""The reference Station as plain rules with no I/O. `station.Station` puts its services together."""
