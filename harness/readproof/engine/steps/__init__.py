"""The steps that every profile has."""
