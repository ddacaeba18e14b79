"""The kernel's side of the JupyterLab extension."""

from .switchboard import announce

__all__ = ["announce"]
