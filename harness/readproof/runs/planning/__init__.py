"""Choosing what to run, and which earlier results still hold."""
