"""The proxy between devices and a server: it records frames, disturbs them and adds markers."""
