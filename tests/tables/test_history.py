"""Random edits, undos and file changes, against a table that is a plain dict."""

import warnings
from contextlib import suppress

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from reactifact_nb import ReactifactError, Workbench

skus, numbers = st.sampled_from("abcd"), st.integers(1, 3)
steps = st.one_of(
    st.tuples(st.just("set"), skus, st.none() | numbers),
    st.tuples(st.just("save"), st.dictionaries(skus, numbers, min_size=1)),
    st.tuples(st.just("undo")),
    st.tuples(st.just("declare")),
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(steps, max_size=12))
def test_each_edit_is_kept_or_reported(tmp_path_factory, steps):
    file = tmp_path_factory.mktemp("table") / "t.csv"

    def save(rows):
        file.write_text("sku,n\n" + "".join(f"{sku},{n}\n" for sku, n in rows.items()))
        return rows

    saved = source = rows = save({"a": 1, "b": 2})
    wb, past, dropped_too = Workbench(), [], frozenset()
    table = wb.table("t", file, key="sku")
    wb.formula("total", lambda t: t["n"].sum())
    follower = wb.scenario("follower")

    for step in steps:
        before, head = (source, rows, dropped_too), wb.head
        match step:
            case "set", sku, n:
                if sku in rows:
                    table.delete(sku) if n is None else table.update({sku: {"n": n}})
                elif n is not None:
                    table.add({"sku": sku, "n": n})
                rows = {sku: n for sku, n in (rows | {sku: n}).items() if n is not None}
            case "save", new if list(new.items()) != list(saved.items()):
                saved = save(new)
                edits = {sku: rows.get(sku) for sku in "abcd" if rows.get(sku) != source.get(sku)}
                lost = {sku for sku, n in edits.items() if new.get(sku) not in (source.get(sku), n)}
                lost |= dropped_too & new.keys() - rows.keys()
                dropped_too |= {sku for sku, n in edits.items() if n is None}
                dropped_too -= new.keys() | rows.keys()
                with warnings.catch_warnings(record=True) as caught:
                    warnings.simplefilter("always")
                    wb.refresh()
                assert bool(caught) == bool(lost)
                assert lost <= {conflict.row for conflict in table.conflicts}
                kept = {sku: n for sku, n in edits.items() if sku not in lost}
                source, rows = new, {sku: n for sku, n in (new | kept).items() if n is not None}
            case ("undo",) if past:
                wb.undo()
                (source, rows, dropped_too), head = past.pop(), wb.head
            case ("declare",):
                wb.table("t", file, key="sku")
                assert wb.head == head
        if wb.head != head:
            past.append(before)
        for branch in (wb, follower):
            assert dict(branch["t"].to_numpy().tolist()) == rows
            assert branch["total"] == sum(rows.values())


moves = st.tuples(
    st.sampled_from(["main", "outer", "inner"]),
    st.sampled_from(["n", "n", "m", "sku", "delete", "add", "undo", "redo", "reset"]),
    st.sampled_from("ab"),
    st.integers(1, 2),
)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.lists(moves, min_size=4, max_size=14))
def test_reading_a_scenario_never_changes_what_it_becomes(moves):
    def outcome(branch):
        try:
            return branch["t"].to_numpy().tolist()
        except ReactifactError:
            return "failed"

    def play(is_read):
        wb = Workbench()
        wb.table("t", pd.DataFrame({"sku": list("abc"), "n": 0, "m": 0}), key="sku")
        outer = wb.scenario("outer")
        branches = {"main": wb, "outer": outer, "inner": outer.scenario("inner")}
        for name, move, sku, n in moves:
            branch = branches[name]
            with suppress(ReactifactError):
                match move:
                    case "n" | "m" | "sku":
                        branch.table("t")[sku, move] = f"{sku}{n}" if move == "sku" else n
                    case "delete":
                        branch.table("t").delete(sku)
                    case "add":
                        branch.table("t").add({"sku": sku, "n": n, "m": n})
                    case "reset":
                        branch.reset("t")
                    case _:
                        getattr(branch, move)()
            if is_read:
                list(map(outcome, branches.values()))
        return list(map(outcome, branches.values()))

    assert play(is_read=True) == play(is_read=False)
