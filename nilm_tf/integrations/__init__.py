"""Bridges to other tools. Each module needs its own extra."""
