"""The commands for a user's own labels. Each is a module with `run(options)`, imported only to be run."""
