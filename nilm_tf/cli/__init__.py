"""The `nilm-tf` command: argument handling only."""
