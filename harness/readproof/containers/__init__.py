"""Agents in containers, and the way from their network to the reference."""
