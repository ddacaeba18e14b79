"""Tests with many seeds or large models are small in `make test`, and of full size in `make torture`."""

import os


def size(usual, torture):
    return torture if os.environ.get("TORTURE") else usual
