"""Cell outputs that are drawn again when the artifacts that they show change."""

from __future__ import annotations

import sys
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from traceback import format_exception
from typing import Any, TextIO, cast

import ipywidgets
from IPython.core.formatters import DisplayFormatter
from IPython.core.getipython import get_ipython
from IPython.core.pylabtools import retina_figure
from IPython.display import display

from ..code.current_run import Invocation, current_run
from ..code.fingerprints import Code
from ..code.traces import Surroundings, Trace
from ..engine.core import RULE, Engine
from ..errors import DefinitionError
from ..history.records import RunLog
from ..model.signatures import checked_call, is_async, wiring_of
from ..values.sealed import opened
from .bound_view import UPDATING, View
from .saved_output import PANEL

Output = dict[str, Any]
"""An output as the notebook format has it."""


class Live(View):
    def __init__(
        self, engine: Engine, function: Callable[..., Any], consumes: Sequence[str] | None, into: Any
    ) -> None:
        self.name = getattr(function, "__name__", "live")
        wiring = wiring_of(self.name, function, consumes)
        if is_async(function):
            raise DefinitionError(
                f"{self.name!r} is async. Do the waiting in a formula, and show its result."
            )
        if into is not None and not isinstance(into, ipywidgets.Output):
            raise DefinitionError(f"into= takes an ipywidgets.Output, not a {type(into).__name__}.")
        self._call = checked_call(self.name, function, wiring)
        self._wiring = wiring
        self._code = Code(function)
        self._code.refuse_back_doors(self.name, engine.project.watched, engine.project.bound)
        self._picture: list[Output] = []
        self._drawn: list[Any] | None = None
        """The versions that the picture shows."""
        self._surroundings: Surroundings | None = None
        self._trace: Trace | None = None
        self._own = into is None
        with engine.reading():
            self.output: Any = ipywidgets.Output() if self._own else into
            super().__init__(engine, wiring.names)
        if self._own:
            self._display()

    @property
    def needed(self) -> list[str]:
        return [n for n in self.names if n not in self._wiring.defaults or self.engine.fact((RULE, n))]

    def _display(self) -> None:
        """Where widgets do not render, the first picture stands in. The extension saves the last."""
        data: Output = next((each["data"] for each in self._picture if "data" in each), {})
        display(self.output._repr_mimebundle_() | data | {PANEL: {}}, raw=True)  # type: ignore[no-untyped-call]

    def show(self) -> None:
        problem = self.obstacle()
        if problem is None and self._drawn != (versions := self.stamp()):
            self._picture, self._drawn = self._draw(), versions
        if problem is None:
            self.output.outputs = tuple(self._picture)
        elif problem == UPDATING:
            self.output.outputs = (*self._picture, _text("stdout", problem))
        else:
            self.output.outputs = (_text("stderr", problem),)

    def refresh(self) -> None:
        with self.engine.project.lock:
            earlier = self._code
            if earlier.outdated:
                self._code = earlier.again()
            if self._drawn is not None and not (
                self._code.fingerprint == earlier.fingerprint and self._holds()
            ):
                self._drawn = None
                self.engine.ready()
                self.show()

    def _look_around(self) -> Surroundings:
        values = list(map(self.engine.fact, self.needed))
        if self._surroundings is None or not self._surroundings.still_are(self._code, values, 0):
            self._surroundings = Surroundings(self._code, values)
        return self._surroundings

    def _holds(self) -> bool:
        surroundings = self._look_around()
        if not (holds := surroundings.vouch_for(self._trace)):
            surroundings.forget_memos()
        return holds

    def freeze(self) -> None:
        self.output.outputs = (_text("stdout", "This output has ended. Run its cell again."),)

    def end_with_cell(self) -> None:
        self.release()
        if self._own:
            self.output.layout.close()
            self.output.close()

    def _draw(self) -> list[Output]:
        engine, defaults, needed = self.engine, self._wiring.defaults, self.needed
        arguments = [opened(engine.fact(n)) if n in needed else defaults[n] for n in self.names]
        # As a run, it is refused if it reads the model by the back door.
        surroundings = self._look_around()
        run = Invocation(
            engine, self.name, self.name, RunLog(touched=surroundings.before_run()), engine.project.progressed
        )
        token = current_run.set(run)
        outputs: list[Output] = []
        printing = redirect_stdout(cast(TextIO, _Printer(run, outputs)))
        try:
            with self._code.running(), printing, _displays_into(outputs), _new_figures() as new_figures:
                result = self._call(*arguments)
                figures = new_figures()
                if type(result).__module__.startswith("matplotlib.") and hasattr(result, "get_figure"):
                    figures = [result.get_figure(root=True)]
                outputs += map(_figure, figures)
                if result is not None and not figures:
                    outputs += _formatted(result)
        except Exception as error:
            outputs = [_text("stderr", "".join(format_exception(error, limit=-1)))]
        finally:
            current_run.reset(token)
        self._trace = surroundings.trace(run.log.touched or {}, self._trace)
        engine.project.follow_files(self._trace.files)
        return outputs


class _Printer:
    """Diverts what one run prints. Other threads still reach the stream."""

    def __init__(self, run: Invocation[Engine], outputs: list[Output]) -> None:
        self._run, self._outputs, self._stream = run, outputs, sys.stdout

    def write(self, text: str) -> int:
        if current_run.get() is not self._run:
            return self._stream.write(text)
        if not self._outputs or "text" not in self._outputs[-1]:
            self._outputs.append(_text("stdout", ""))
        self._outputs[-1]["text"] += text
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def _displays_into(outputs: list[Output]) -> Iterator[None]:
    """Divert what this thread displays, `plt.show()` included."""

    def divert(message: dict[str, Any]) -> dict[str, Any] | None:
        if message["msg_type"] != "display_data":
            return message
        outputs.append(_shown(message["content"]["data"], message["content"]["metadata"]))
        return None

    publisher: Any = getattr(get_ipython(), "display_pub", None)
    if not hasattr(publisher, "register_hook"):
        yield
        return
    publisher.register_hook(divert)
    try:
        yield
    finally:
        publisher.unregister_hook(divert)


@contextmanager
def _new_figures() -> Iterator[Callable[[], list[Any]]]:
    """Yields what lists the figures that pyplot has opened since. They are closed at the end."""

    def numbers() -> set[int]:
        pyplot = sys.modules.get("matplotlib.pyplot")
        return set(pyplot.get_fignums()) if pyplot else set()

    def new() -> list[Any]:
        return [sys.modules["matplotlib.pyplot"].figure(number) for number in sorted(numbers() - before)]

    before = numbers()
    try:
        yield new
    finally:
        for figure in new():
            sys.modules["matplotlib.pyplot"].close(figure)


def _figure(figure: Any) -> Output:
    png, size = retina_figure(figure) or (b"", {})  # type: ignore[no-untyped-call]
    return _shown({"image/png": png, "text/plain": repr(figure)}, {"image/png": size})


def _formatted(value: Any) -> list[Output]:
    formatter = getattr(get_ipython(), "display_formatter", None) or DisplayFormatter()
    data, metadata = formatter.format(value)
    return [_shown(data, metadata)] if data else []


def _shown(data: dict[str, Any], metadata: dict[str, Any]) -> Output:
    as_text = {
        kind: b64encode(each).decode() if isinstance(each, bytes) else each for kind, each in data.items()
    }
    return {"output_type": "display_data", "data": as_text, "metadata": metadata}


def _text(stream: str, text: str) -> Output:
    return {"output_type": "stream", "name": stream, "text": text}
