"""Decides what runs, in which order, and commits the results. Start reading at `core.py`."""
