"""The control protocol, and the ways to start an agent."""
