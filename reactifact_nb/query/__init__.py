"""Reads any state: values, provenance, replay and comparison."""
