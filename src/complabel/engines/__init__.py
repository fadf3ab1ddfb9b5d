"""Two engines behind one function: `complabel.engines.dispatch.train`."""
