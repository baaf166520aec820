"""The Arkret profile: its steps, its test keys and the HTTP transport around its reference."""
