"""A classifier for the user's own labels, and its accuracy without true labels (docs/classifier.md)."""
