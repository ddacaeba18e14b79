"""Checks what a user puts into a table, and turns it into a patch."""
