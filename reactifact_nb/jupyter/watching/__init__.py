"""Keeps notebook variables and inputs of the same names in step."""
