"""Tables that users bring: reading them, their labels and features, and the model fitted to them."""
