"""The report's parts. Every sentence that depends on a result is computed from the evidence."""
