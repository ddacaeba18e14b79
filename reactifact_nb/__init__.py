"""A reactive workbench for Jupyter: an edit runs only what depends on it, and a panel shows why."""

from .agents.consumer import Consume
from .agents.declarations import submodel
from .agents.vocabulary import Agent, Event, EventType, Produce, create_agent, produce
from .code.current_run import note
from .context import Context, Runtime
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
from .history.records import Status
from .model.artifacts import Artifact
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
