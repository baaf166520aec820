"""A user's own server: where it is, and the commands that start, stop and disturb it."""
