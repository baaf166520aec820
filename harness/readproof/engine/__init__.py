"""Runs one case: steps, matching and barriers."""
