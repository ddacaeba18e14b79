"""Inputs, formulas and pins, and the edits that users make to them."""
