"""Makes a table's calls safe to run again, as Run All does."""
