"""The tap: records raw frames and disturbs them."""
