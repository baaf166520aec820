"""Making cases by machine: the sweep, random histories and shrinking. Nothing here knows a protocol."""
