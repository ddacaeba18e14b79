"""The cells, rows and columns that a scenario overrides in its parent's table."""
