"""Known failures: reading their file, excusing results, and recording new entries."""
