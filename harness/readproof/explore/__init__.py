"""Generated AUN histories, checked against a model that shares no code with the reference."""
