"""The AUN profile: its steps, its wire checks and the transport around its reference."""
