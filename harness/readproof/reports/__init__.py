"""One module per output, each derived from the journal."""
