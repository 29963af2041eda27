"""Fitting networks: batches, losses, the epoch loop and its gradient steps."""
