"""Running trained networks over a series of any length."""
