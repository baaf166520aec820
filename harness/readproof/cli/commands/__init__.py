"""The subcommands. Each module names its function as `COMMAND`."""
