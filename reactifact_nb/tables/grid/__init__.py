"""What the panel's grid shows of a table, and what its edits mean."""
