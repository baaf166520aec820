"""The journal of a run, and all that follows from it: causes, coverage and the verdict."""
