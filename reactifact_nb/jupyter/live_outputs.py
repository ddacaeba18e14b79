"""Cell outputs that are drawn again when the artifacts that they show change."""

from __future__ import annotations

import sys
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from html import escape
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
from ..errors import DefinitionError, ReactifactError
from ..history.records import RunLog
from ..model.signatures import address_in, checked_call, is_async, wiring_of
from ..values.address import Address
from ..values.parts import part_of
from ..values.sealed import isolate
from .bound_view import UPDATING, View
from .saved_output import PANEL

Output = dict[str, Any]
"""An output as the notebook format has it."""


class Live(View):
    def __init__(
        self,
        engine: Engine,
        function: Callable[..., Any],
        consumes: Sequence[str] | None,
        into: Any,
        across: str | Sequence[str],
    ) -> None:
        self.name = getattr(function, "__name__", "live")
        wiring = wiring_of(self.name, function, consumes)
        if is_async(function):
            raise DefinitionError(
                f"{self.name!r} is async. Do the waiting in a formula, and show its result."
            )
        if into is not None and not isinstance(into, ipywidgets.Output):
            raise DefinitionError(f"into= takes an ipywidgets.Output, not a {type(into).__name__}.")
        self._across = {across} if isinstance(across, str) else set(across)
        for name in self._across.difference(wiring.names):
            raise DefinitionError(f"across= names {name!r}, and {self.name!r} takes {list(wiring.names)}.")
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
            self._addresses = [address_in(engine.state.get, text) for text in wiring.names]
            super().__init__(engine, [address.name for address in self._addresses])
            self._unobserve = engine.project.observe_lanes(self._branches_changed)
        if self._own:
            self._display()

    @property
    def needed(self) -> list[str]:
        return [n for n in self.names if n not in self._wiring.defaults or self.engine.fact((RULE, n))]

    @property
    def branches(self) -> list[Engine]:
        return list(self.engine.project.engines.values()) if self._across else [self.engine]

    def _committed(self, engine: Engine, commit: int) -> None:
        for branch in self.branches if self._across else ():
            branch.ready()  # a scenario follows only when it is used
        super()._committed(engine, commit)

    def _branches_changed(self) -> None:
        if not self.engine.lane.deleted and self.engine.project.writer is None:
            self._committed(self.engine, self.engine.head)

    def stamp(self) -> list[Any]:
        return [self._caption, *super().stamp()]

    @property
    def _caption(self) -> str:
        """Which branches it shows, once there is more than one."""
        names = ", ".join(branch.lane.name for branch in self.branches)
        if len(self.engine.project.engines) == 1:
            return ""
        if len(self._across) in (0, len(set(self._wiring.names))):
            return f"Shows {names}"
        return f"Shows {self.engine.lane.name}, and {', '.join(sorted(self._across))} on {names}"

    def _display(self) -> None:
        """Where widgets do not render, the first picture stands in. The extension saves the last."""
        data: Output = next((each["data"] for each in self._picture if "data" in each), {})
        display(self.output._repr_mimebundle_() | data | {PANEL: {}}, raw=True)  # type: ignore[no-untyped-call]

    def show(self) -> None:
        problem = self.obstacle()
        if problem is None and self._drawn != (versions := self._read_versions()):
            self._picture, self._drawn = self._draw(), versions
        if problem is None:
            outputs = self._picture
        elif problem == UPDATING:
            outputs = [*self._picture, _text("stdout", problem)]
        else:
            outputs = [_text("stderr", problem)]
        # Someone else's Output may be capturing, and the browser must hear of that in time.
        with self.paced(self.output if self._own else None):
            self.output.outputs = (*outputs, *([_small_print(self._caption)] if self._caption else ()))

    def _read_versions(self) -> list[Any]:
        return [*super().stamp(), *(branch.lane.name for branch in self.branches if self._across)]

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
            super().refresh()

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
        self._unobserve()
        self.output.outputs = (_text("stdout", "This output has ended. Run its cell again."),)

    def end_with_cell(self) -> None:
        self.release()
        if self._own:
            self.output.layout.close()
            self.output.close()

    def _argument(self, text: str, address: Address) -> Any:
        if address.name not in self.needed:
            return self._wiring.defaults[address.name]
        value = part_of(self.engine.fact(address.name), address.path, address.name)
        if text not in self._across:
            return isolate(value)
        from ..analysis.branch_lines import across

        return across(self.branches, address)

    def _draw(self) -> list[Output]:
        engine = self.engine
        try:
            arguments = list(map(self._argument, self._wiring.names, self._addresses))
        except ReactifactError as error:
            return [_text("stderr", str(error))]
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


def _small_print(text: str) -> Output:
    html = f'<small class="tex2jax_ignore mathjax_ignore" style="opacity: 0.7">{escape(text)}</small>'
    return _shown({"text/plain": text, "text/html": html}, {})


def _text(stream: str, text: str) -> Output:
    return {"output_type": "stream", "name": stream, "text": text}
