"""Deciding when and where each case runs, and running it there."""
