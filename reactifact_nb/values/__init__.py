"""Equality, isolation, size and formatting of values, with no notion of a model."""
