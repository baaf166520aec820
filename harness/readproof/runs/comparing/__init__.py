"""Comparing two finished runs."""
