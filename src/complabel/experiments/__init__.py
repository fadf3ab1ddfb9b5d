"""From a configuration to run records."""
