"""Exact, faster ways to compute the attention paper's models from the same weights."""
