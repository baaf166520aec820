"""A protocol with one counter, which shows what a new profile has to bring."""
