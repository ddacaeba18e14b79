"""Runs agents against a real model, and prints what happens. `docs/llm.md` says how to serve one.

python -m tests.llm.local_model http://localhost:8000/v1 HuggingFaceTB/SmolLM2-135M-Instruct
"""

import sys
from time import sleep

from reactifact_nb import Consume, Workbench
from reactifact_nb.llm import LLM, LLMAgent
from tests.llm.samples import Quote, notes

EMAIL = "Acme can deliver the pump next week for {} dollars."


def main(base_url, model):
    settings = {"temperature": 0, "max_tokens": 80, "stop_sequences": ["\n\n"]}
    llm = LLM(model, base_url=base_url, settings=settings, output_mode="prompted")
    wb, streamed = Workbench(), set()
    wb.engine.project.progress_observers += (lambda run: streamed.add(run.log.notes.get("text")),)
    wb.input("price", 120)
    wb.formula("email", lambda price: EMAIL.format(price))

    def report(step, name):
        wb.wait()
        run = wb.engine.state["run", name, ""]
        print(f"{step}: {run.hold.error if run.hold else repr(wb[name])}\n    {llm.budget}")

    def question(inputs):
        return f"{inputs[0].data}\nHow much does the pump cost? Answer in one short sentence."

    def by_example(inputs):
        example = 'Bolton sells it for 80 dollars.\nJSON: {"vendor": "Bolton", "price": 80}'
        return f"Email: {example}\n\nEmail: {inputs[0].data}\nJSON:"

    wb.add(LLMAgent("cost", llm, consumes=[Consume(id="email")], prompt=question))
    report("Text", "cost")
    print(f"    {len(streamed - {None})} streamed updates, {notes(wb, 'cost')}")
    for price in range(121, 151):
        wb["price"] = price
        sleep(0.02)
    report("After a drag over 30 prices", "cost")
    wb["price"] = 120
    report("Back at the first price", "cost")
    wb.add(LLMAgent("quote", llm, consumes=[Consume(id="email")], output=Quote, prompt=by_example))
    report("Structured", "quote")


if __name__ == "__main__":
    main(*sys.argv[1:])
