"""Meter data on a regular grid: reading, resampling, windows and simulation. NumPy and pandas only."""
