"""A real IPython kernel, spoken to as JupyterLab speaks to it."""

import ast
from dataclasses import dataclass
from textwrap import dedent
from uuid import uuid4

from jupyter_client import KernelManager

TIMEOUT = 60


@dataclass
class Reply:
    """All that the kernel published in answer to one request."""

    messages: list

    def contents(self, *kinds):
        return [message["content"] for message in self.messages if message["msg_type"] in kinds]

    def stream(self, name):
        return "".join(content["text"] for content in self.contents("stream") if content["name"] == name)

    @property
    def stdout(self):
        return self.stream("stdout")

    @property
    def stderr(self):
        return self.stream("stderr")

    @property
    def displays(self):
        """The MIME bundle of each output, updates included."""
        kinds = ("display_data", "update_display_data", "execute_result")
        return [content["data"] for content in self.contents(*kinds)]

    @property
    def error(self):
        """`"Name: message"` of the exception shown under the cell, or None."""
        return next((f"{error['ename']}: {error['evalue']}" for error in self.contents("error")), None)


class Kernel:
    def __init__(self, cwd):
        self.manager = KernelManager()
        self.manager.start_kernel(cwd=cwd, extra_arguments=["--HistoryManager.enabled=False"])
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(TIMEOUT)
        self._unclaimed = []

    def run(self, code, *, cell=None, deleted=(), raises=False):
        """Run a cell to its end. The same `cell` id runs one cell again; `deleted` lists deleted cells."""
        reply = self.wait(self.start(code, cell=cell, deleted=deleted))
        tracebacks = "\n".join(line for error in reply.contents("error") for line in error["traceback"])
        assert (reply.error is not None) == raises, tracebacks or "The cell raised nothing."
        return reply

    def start(self, code, *, cell=None, deleted=()):
        """Begin a cell, and return the request to `wait` for."""
        content = {"code": dedent(code), "silent": False, "stop_on_error": False, "allow_stdin": False}
        metadata = {"cellId": cell or uuid4().hex, "deletedCells": list(deleted)}
        return self.send("execute_request", content, metadata)

    def value(self, expression):
        """The value of an expression, which must print as a literal. No cell runs, so no hook fires."""
        content = {"code": "", "silent": True, "user_expressions": {"value": f"print(repr(({expression})))"}}
        request = self.send("execute_request", content)
        printed = self.wait(request).stdout
        while (answer := self.client.get_shell_msg(timeout=TIMEOUT))["parent_header"]["msg_id"] != request:
            pass
        result = answer["content"]["user_expressions"]["value"]
        assert result["status"] == "ok", "\n".join(result["traceback"])
        return ast.literal_eval(printed)

    def move(self, widget, value, trait="value"):
        """Change a trait as a browser does. `widget` is an expression for the widget."""
        return self.wait(self.start_move(self.value(f"{widget}.model_id"), value, trait))

    def start_move(self, model_id, value, trait="value"):
        update = {"method": "update", "state": {trait: value}, "buffer_paths": []}
        return self.send("comm_msg", {"comm_id": model_id, "data": update})

    def send(self, kind, content, metadata=None):
        message = self.client.session.msg(kind, content, metadata=metadata)
        self.client.shell_channel.send(message)
        return message["header"]["msg_id"]

    def wait(self, request):
        """Collect what a request publishes, until the kernel has finished with it."""
        backlog, self._unclaimed, messages = self._unclaimed[::-1], [], []
        while not messages or messages[-1]["content"].get("execution_state") != "idle":
            message = backlog.pop() if backlog else self.client.get_iopub_msg(timeout=TIMEOUT)
            ours = message["parent_header"].get("msg_id") == request
            (messages if ours else self._unclaimed).append(message)
        self._unclaimed += backlog[::-1]
        return Reply(messages)

    def reset(self, cwd):
        """Forget all variables and move to `cwd`, which is far quicker than a restart."""
        self.run(f"%reset -f\n__import__('os').chdir({str(cwd)!r})")
        self._unclaimed.clear()

    def interrupt(self):
        self.manager.interrupt_kernel()

    def restart(self):
        cwd = self.value("__import__('os').getcwd()")
        self.close()
        self.__init__(cwd)

    def close(self):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)
