"""The AUN profile: its steps, its proxy, and the servers that can stand behind that."""
