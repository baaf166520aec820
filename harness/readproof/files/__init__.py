"""Reading and validating the files that people write."""
