"""The AUN reference server as plain rules with no I/O. `domain.Domain` puts its services together."""
