"""The configuration: its keys, their types, and the checks that come before any work."""
