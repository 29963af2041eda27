"""The tables and figures of the two papers, a module each."""
