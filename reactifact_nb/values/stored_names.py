"""The module names that our own classes and functions go by in fingerprints and in stored files.

They stay as they are when code moves. Otherwise a stored agent would look changed, and run again.
"""

from __future__ import annotations

from typing import Any, Final

_STORED_AS: Final = {
    f"reactifact_nb.{module}": f"reactifact_nb.{stored}"
    for module, stored in {
        "agents.consumer": "engine.agents",
        "agents.declarations": "engine.declaring",
        "agents.effects": "engine.effects",
        "agents.loop_limits": "engine.stopping",
        "agents.questions": "engine.questions",
        "agents.vocabulary": "engine.agents",
        "analysis.live_goal": "analysis.live",
        "code.current_run": "engine.capture",
        "history.records": "state.records",
        "model.artifacts": "engine.artifacts",
        "model.inputs": "engine.inputs",
    }.items()
}


def stored_module(thing: Any) -> str:
    """Where a class or a function is said to be from."""
    module: str = thing.__module__
    return _STORED_AS.get(module, module)
