import traceback

import pytest
from pydantic import BaseModel, Field

from reactifact_nb import ArtifactError, Consume, Workbench
from reactifact_nb.llm import LLMAgent


class Quote(BaseModel):
    vendor: str
    price: float = Field(ge=0)


def rate(currency: str) -> float:
    """Dollars for one unit of a currency."""
    return {"EUR": 1.25}[currency]


def reader(llm, **options):
    return LLMAgent("reply", llm, consumes=[Consume(id="email")], **options)


def reading(llm, wb=None, **options):
    """A workbench in which a model makes `reply` of `email`."""
    wb = Workbench() if wb is None else wb
    wb.input("email", "Acme asks 120.")
    wb.add(reader(llm, **options))
    return wb


def notes(wb, agent="reply"):
    return wb.engine.state["run", agent, ""].run.notes


def failure(wb, name="reply"):
    """The message of the agent that failed."""
    with pytest.raises(ArtifactError) as caught:
        wb[name]
    return str(caught.value)


def all_that_is_kept(wb):
    """History as text, with every exception's chain and traceback."""
    records = [record for commit in wb.engine.history.commits for record in commit.changes]
    errors = [record.hold.error for record in records if record.hold and record.hold.error]
    assert not [error for error in errors if error.__cause__ or error.__context__]
    values = [wb.artifact(name).data for name in wb]
    return repr([[record.run for record in records], values, *map(traceback.format_exception, errors)])
