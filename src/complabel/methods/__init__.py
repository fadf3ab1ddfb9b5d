"""The methods. registry.py lists them, interface.py says what one is, and each family has a file."""
