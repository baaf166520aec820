"""The image that stands at port 443 of a container network."""
