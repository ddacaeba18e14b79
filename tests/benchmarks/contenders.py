"""A shape built in each library. Each builder returns a function that makes an edit and reads the outputs."""

import asyncio
import re
from typing import TypedDict

import loman
import reactifact
import reaktiv
from hamilton import ad_hoc_utils, driver
from langgraph.graph import START, StateGraph
from pydantic import create_model

import reactifact_nb

LOOP = asyncio.new_event_loop()


def workbench(shape, *path):
    wb = reactifact_nb.Workbench(*path)
    wb.inputs(**shape.inputs)
    for name, function in shape.functions.items():
        wb.formula(name, function)
    return wb


def with_formulas(shape):
    wb, edited, outputs = workbench(shape), shape.edited, shape.outputs

    def edit(value):
        wb[edited] = value
        return [wb[name] for name in outputs]

    return edit


def with_agents(shape, awaiting=False):
    library, types = reactifact_nb, _types(shape)

    def agent(name):
        function, model = shape.functions[name], types[name]

        @library.produce(model)
        async def compute(inputs, effects):
            effects.upsert(model(value=function(*[each.data.value for each in inputs])), id=name)

        @library.produce(model)
        async def compute_later(inputs, effects):
            await compute(inputs, effects)

        consumes = [library.Consume(types[parent]) for parent in shape.parents(name)]
        return library.create_agent(
            name, consumes=consumes, produces=[compute_later if awaiting else compute]
        )

    context = library.Context()
    runtime = library.Runtime(context, agents=[agent(name) for name in shape.functions])
    return _edit_context(shape, types, context, runtime.arun)


def with_reactifact(shape):
    types = _types(shape)

    def agent(name):
        function, model, parents = shape.functions[name], types[name], shape.parents(name)

        @reactifact.produce(model)
        async def compute(call):
            if len(call.inputs) == len(parents):
                call.effects.upsert(
                    model(value=function(*[each.data.value for each in call.inputs])), id=name
                )

        # With `debounce`, parents that change together cause one run.
        consumes = [reactifact.Consume(types[parent], debounce=True) for parent in parents]
        return reactifact.create_agent(name, consumes=consumes, produces=[compute])

    context = reactifact.Context()
    runtime = reactifact.Runtime(context, agents=[agent(name) for name in shape.functions])
    return _edit_context(shape, types, context, lambda: runtime.arun(max_iterations=1000))


def _types(shape):
    return {name: create_model(name.title(), value=float) for name in [*shape.inputs, *shape.functions]}


def _edit_context(shape, types, context, settle):
    for name, value in shape.inputs.items():
        context.create(types[name](value=value), id=name)
    LOOP.run_until_complete(settle())

    async def edit(value):
        context.update(shape.edited, types[shape.edited](value=value))
        await settle()
        return [context.get(name).data.value for name in shape.outputs]

    return lambda value: LOOP.run_until_complete(edit(value))


def with_reaktiv(shape):
    signals = {name: reaktiv.Signal(value) for name, value in shape.inputs.items()}
    for name, (parents, expression) in shape.expressions.items():
        # As one writes it by hand, with no wrapper between the signal and the arithmetic.
        for parent in parents:
            expression = re.sub(rf"\b{parent}\b", f"{parent}()", expression)
        signals[name] = reaktiv.Computed(eval(f"lambda: {expression}", signals))
    for name in shape.expressions:
        signals[name]()
    edited, outputs = signals[shape.edited], [signals[name] for name in shape.outputs]

    def edit(value):
        edited.set(value)
        return [output() for output in outputs]

    return edit


def loman_computation(shape):
    computation = loman.Computation()
    for name, value in shape.inputs.items():
        computation.add_node(name, value=value)
    for name, function in shape.functions.items():
        computation.add_node(name, function)
    computation.compute_all()
    return computation


def with_loman(shape):
    computation = loman_computation(shape)

    def edit(value):
        computation.insert(shape.edited, value)
        computation.compute(shape.outputs)
        return computation.value(shape.outputs)

    return edit


def with_hamilton(shape):
    """Hamilton keeps no values between runs, but it runs only what the outputs need."""
    flow = driver.Builder().with_modules(ad_hoc_utils.module_from_source(shape.source)).build()

    def edit(value):
        results = flow.execute(shape.outputs, inputs=shape.inputs | {shape.edited: value})
        return [results[name] for name in shape.outputs]

    return edit


def with_langgraph(shape):
    """LangGraph does not work out what an edit touches, so it is given those nodes alone, as a favour."""
    touched = shape.touched()
    read = {parent for name in touched for parent in shape.parents(name)}.difference(touched)
    before = {name: value for name, value in shape.evaluate(0.0).items() if name in read}
    graph = StateGraph(TypedDict("State", dict.fromkeys([*read, *touched], float)))

    def add(name):
        function, parents = shape.functions[name], shape.parents(name)
        graph.add_node(
            name,
            lambda state: {name: function(*[state[parent] for parent in parents])},
            input_schema=TypedDict(name.title(), dict.fromkeys(parents, float)),
        )
        after = [parent for parent in parents if parent in touched] or [START]
        graph.add_edge(after if len(after) > 1 else after[0], name)

    for name in touched:
        add(name)
    compiled = graph.compile()

    def edit(value):
        state = compiled.invoke(before | {shape.edited: value}, {"recursion_limit": len(touched) + 1})
        return [state[name] for name in shape.outputs]

    return edit
