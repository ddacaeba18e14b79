"""Timing side by side, and Markdown tables of the results."""

import gc
from statistics import median
from time import perf_counter

OURS = "reactifact_nb"


def measure(contenders, *, rounds=7, batch=0.02):
    """The median seconds that one call of each contender takes.

    The contenders take turns, so that a busy moment of the machine falls on all alike. In each turn, one is
    called for about `batch` seconds, or once if it is slower than that.
    """
    calls = {name: _calls_in(batch, contender) for name, contender in contenders.items()}
    samples = {name: [] for name in contenders}
    for _ in range(rounds):
        gc.collect()
        for name, contender in contenders.items():
            samples[name].append(_time(contender, calls[name]) / calls[name])
    return {name: median(times) for name, times in samples.items()}


def _calls_in(seconds, contender):
    calls = 1
    contender()  # The first call pays for imports and caches.
    while _time(contender, calls) < seconds:
        calls *= 2
    return calls


def _time(contender, calls):
    start = perf_counter()
    for _ in range(calls):
        contender()
    return perf_counter() - start


def report(title, cases):
    """Print `{case: {contender: seconds}}`, each time with its ratio to the first contender's."""
    base, *others = dict.fromkeys(name for times in cases.values() for name in times)

    def beside(times, name):
        return f"{duration(times[name])} ({_round(times[name] / times[base])}×)" if name in times else ""

    rows = [
        [case, duration(times[base]), *(beside(times, name) for name in others)]
        for case, times in cases.items()
    ]
    table(title, ["", base, *others], rows)


def table(title, header, rows):
    print(f"\n### {title}\n")
    for row in [header, ["---", *["---:"] * (len(header) - 1)], *rows]:
        print("|", " | ".join(map(str, row)), "|", flush=True)


def duration(seconds):
    units = [("s", 1), ("ms", 1e-3), ("µs", 1e-6)]
    unit, size = next((each for each in units if seconds >= each[1]), units[-1])
    return f"{_round(seconds / size)} {unit}"


def _round(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"
