"""New homes made from the parts of measured and simulated ones."""
