"""Many agents at once: concurrency, maps and fan-out."""

import asyncio
import operator
from itertools import count
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Send
from pydantic import BaseModel

from reactifact_nb import Consume, Workbench, create_agent, produce
from tests.benchmarks.harness import OURS, duration, measure, report, table

LOOP = asyncio.new_event_loop()


class Item(BaseModel):
    value: int


def slow_agents():
    wb, values = Workbench(), count(1)
    wb.input("n", 0)

    @produce()
    async def wait(inputs, effects):
        await asyncio.sleep(0.1)
        effects.create(inputs[0].data)

    wb.add(*(create_agent(f"agent {i}", [Consume(id="n")], [wait]) for i in range(100)))

    def ours():
        wb["n"] = next(values)
        wb.wait()

    async def gather():
        await asyncio.gather(*(asyncio.sleep(0.1) for _ in range(100)))

    times = measure({"asyncio.gather": lambda: LOOP.run_until_complete(gather()), OURS: ours})
    assert len(wb.last_run.invoked) == 100
    report("Independent async agents", {"100 that take 100 ms": times})


def one_item_of_many():
    wb, items, values = Workbench(), list(range(10_000)), count(10_000)
    wb.input("items", items)
    wb.formula("doubled", lambda items: items * 2, map="items")

    def edit():
        items[5_000] = next(values)
        wb["items"] = items

    seconds = measure({OURS: edit})[OURS]
    row = [wb.last_run["doubled"].notes["items_run"], duration(seconds)]
    table("Editing one of 10,000 mapped items", ["Runs", "Time"], [row])


def fan_out(width=1_000):
    values = count(1)
    mapped, typed = Workbench(), Workbench()
    mapped.inputs(items=list(range(width)), rate=0)
    mapped.formula("costs", lambda items, rate: items * rate, map="items")
    mapped.formula("total", lambda costs: sum(costs))

    @produce(float)
    def cost(inputs, effects):
        effects.create(inputs[0].data.value * inputs[1].data)

    typed.inputs(rate=0, **{f"item {i}": Item(value=i) for i in range(width)})
    typed.add(create_agent("pricer", [Consume(Item), Consume(id="rate")], [cost]))

    class State(TypedDict):
        rate: int
        costs: Annotated[list, operator.add]

    graph = StateGraph(State)
    graph.add_node("cost", lambda task: {"costs": [task["item"] * task["rate"]]})
    graph.add_conditional_edges(
        START, lambda s: [Send("cost", {"item": i, "rate": s["rate"]}) for i in range(width)]
    )
    compiled = graph.compile()
    mapped["rate"] = 2
    assert mapped["total"] == sum(compiled.invoke({"rate": 2})["costs"])
    contenders = {
        f"{OURS} map": lambda: mapped.set(rate=next(values)),
        f"{OURS} agents": lambda: typed.set(rate=next(values)),
        "LangGraph": lambda: compiled.invoke({"rate": next(values)}),
    }
    report("A fan-out of trivial work", {f"{width:,} wide": measure(contenders, rounds=5)})


if __name__ == "__main__":
    slow_agents()
    one_item_of_many()
    fan_out()
