"""From a history and a model to findings. Nothing here does I/O."""
