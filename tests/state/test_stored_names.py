"""Fingerprints and stored files name our own classes. The names here are those of format 1."""

from importlib import import_module

import pytest

from reactifact_nb.values.stored_names import stored_module

NOW_AND_STORED = [
    ("", "Agent Consume Event EventType Produce", "engine.agents"),
    ("", "Artifact", "engine.artifacts"),
    ("", "Status", "state.records"),
    ("", "Workbench", "workbench"),
    ("", "note", "engine.capture"),
    (".agents.declarations", "_passed_on", "engine.declaring"),
    (".agents.loop_limits", "Stop", "engine.stopping"),
    (".agents.questions", "Question", "engine.questions"),
    (".analysis.live_goal", "goal_seek", "analysis.live"),
    (".llm", "DeferredToolGroup", "llm.deferred"),
    (".llm", "LLM", "llm.asking"),
    (".llm", "LLMAgent", "llm.agent"),
    (".llm.servers", "ClientCredentials MCPServer", "llm.servers"),
    (".llm.tools", "ToolCall ToolSource", "llm.tools"),
    (".model.inputs", "Number", "engine.inputs"),
]


@pytest.mark.parametrize(("module", "names", "stored"), NOW_AND_STORED)
def test_moving_code_changes_no_stored_name(module, names, stored):
    things = [getattr(import_module(f"reactifact_nb{module}"), name) for name in names.split()]
    assert {stored_module(thing) for thing in things} == {f"reactifact_nb.{stored}"}
