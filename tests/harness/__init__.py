"""Real kernels and a real JupyterLab, for tests, benchmarks and screenshots."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
