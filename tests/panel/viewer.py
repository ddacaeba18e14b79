"""A stand-in for the browser: it sends requests, and keeps what it is sent as the views do."""

import json
import time

from reactifact_nb import Workbench
from reactifact_nb.views.session import Session


class Refused(Exception):
    pass


class Viewer:
    def __init__(self, workbench):
        self.messages = []
        self.session = Session(workbench.engine, self.take)
        self.ask("open")

    def take(self, message):
        message = json.loads(json.dumps(message, allow_nan=False))
        if message["type"] == "state":
            self.nodes, self.controls = {}, {}
            self.edges = {(edge["from"], edge["to"], edge["kind"]) for edge in message["edges"]}
            self.state = message
        if message["type"] in ("state", "patch"):
            self.nodes |= {node["id"]: node for node in message["nodes"]}
            self.controls |= {control["name"]: control for control in message["controls"]}
            self.head, self.run, self.questions = message["head"], message["run"], message["questions"]
            self.failures = [failure["name"] for failure in message["failures"]]
        self.messages.append(message)

    def ask(self, op, **args):
        self.session.receive({"id": 1, "op": op, "args": args})
        reply = next(message for message in reversed(self.messages) if message["type"] == "reply")
        if "error" in reply:
            raise Refused(reply["error"])
        return reply["result"]

    def type(self, name, text, gesture=None):
        self.ask("edit", name=name, text=text, gesture=gesture)

    def shows(self, id, *keys):
        return tuple(self.nodes[id].get(key) for key in keys or ("text", "version", "status"))

    def until(self, condition):
        """Wait for updates that no request brings."""
        deadline = time.monotonic() + 10
        while not condition():
            assert time.monotonic() < deadline, self.nodes
            time.sleep(0.005)


def ledger():
    wb = Workbench()
    wb.input("hours", 10, ge=0, le=200, unit="h")
    wb.input("rate", 50.0, ge=0)
    wb.input("tax_rate", 0.08, ge=0, le=0.3, unit="%")
    wb.input("discount_rate", 0.05)
    wb.formula("labor_cost", lambda hours, rate: hours * rate)
    wb.formula("tax", lambda labor_cost, tax_rate: labor_cost * tax_rate)
    wb.formula("discount", lambda labor_cost, discount_rate: labor_cost * discount_rate)
    wb.formula("total", lambda labor_cost, tax, discount: labor_cost + tax - discount, unit="$")
    return wb
