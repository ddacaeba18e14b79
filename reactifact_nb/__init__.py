"""A reactive workbench for Jupyter: an edit runs only what depends on it, and a panel shows why."""

from .context import Context, Runtime
from .engine.agents import Agent, Consume, Event, EventType, Produce, create_agent, produce
from .engine.artifacts import Artifact
from .engine.capture import note
from .engine.declaring import submodel
from .errors import (
    ArtifactError,
    Conflict,
    ContractError,
    CycleError,
    DefinitionError,
    InvalidValue,
    MergeConflict,
    ReactifactError,
    StorageError,
    UnknownArtifact,
)
from .state.records import Status
from .workbench import Workbench

__all__ = [
    "Agent",
    "Artifact",
    "ArtifactError",
    "Conflict",
    "Consume",
    "Context",
    "ContractError",
    "CycleError",
    "DefinitionError",
    "Event",
    "EventType",
    "InvalidValue",
    "MergeConflict",
    "Produce",
    "ReactifactError",
    "Runtime",
    "Status",
    "StorageError",
    "UnknownArtifact",
    "Workbench",
    "create_agent",
    "note",
    "produce",
    "submodel",
]
