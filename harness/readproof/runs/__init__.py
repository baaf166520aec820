"""A whole run: plan, journal, resume, known failures and verdict."""
