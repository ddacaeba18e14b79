import pytest


@pytest.fixture
def show(ledger):
    """Makes a live output of a function's body, and returns what reads its outputs."""

    def show(parameters, body):
        ledger.run("import matplotlib.pyplot as plt; from matplotlib.figure import Figure")
        ledger.run("box = ipywidgets.Output(); draws = []")
        ledger.run(f"@wb.live(into=box)\ndef view({parameters}):\n    draws.append(1); {body}")
        return lambda: ledger.value("box.outputs")

    return show


def test_it_is_drawn_once_for_each_edit_that_reaches_it(ledger, show):
    outputs = show("tax, total", "return tax, total")
    ledger.run("wb['tax_rate'] = 0.12")
    ledger.run("wb.input('other', 1); wb['other'] = 2")
    assert outputs()[0]["data"] == {"text/plain": "(60.0, 535.0)"}
    assert ledger.value("len(draws)") == 2


@pytest.mark.parametrize(
    "body",
    [
        "plt.bar(['total'], [total])",
        "plt.bar(['total'], [total]); plt.show()",
        "return plt.plot([0, total])",
        "return plt.subplots()[1].bar(['total'], [total])[0].axes",
        "figure = Figure(); figure.subplots().plot([0, total]); return figure",
    ],
)
def test_a_figure_appears_once_however_it_is_made(ledger, show, body):
    outputs = show("total", body)
    (before,) = outputs()
    assert not ledger.run("wb['hours'] = 20").displays
    (after,) = outputs()
    assert before["data"]["image/png"] != after["data"]["image/png"]
    assert ledger.value("plt.get_fignums()") == []


def test_what_it_prints_is_part_of_it_and_not_of_the_editing_cell(ledger, show):
    outputs = show("hours", "print(hours)")
    assert ledger.run("wb['hours'] = 20").stdout == ""
    assert [output["text"] for output in outputs()] == ["20\n"]


def test_its_own_error_and_an_upstream_one_replace_the_picture_until_they_heal(ledger, show):
    outputs = show("total", "return 1030 / total")
    ledger.run("wb['hours'] = 0")
    assert "ZeroDivisionError" in outputs()[0]["text"]
    ledger.run("wb.formula('tax', lambda hours: 1 / hours)")
    assert "'total' is blocked, because 'tax' failed" in outputs()[0]["text"]
    ledger.run("wb['hours'] = 1")
    assert outputs()[0]["data"]


def test_a_changed_global_redraws_it(ledger, show):
    ledger.run("label = 'a'")
    outputs = show("hours", "return label * hours")
    ledger.run("label = 'b'")
    assert "bbbbbbbbbb" in outputs()[0]["data"]["text/plain"]


def test_it_may_not_read_the_model_by_the_back_door(show):
    assert "Add a parameter 'total'" in show("", "return wb['total']")()[0]["text"]


def test_a_misspelt_parameter_gets_the_nearest_name(show):
    assert "Did you mean 'total'" in show("totl", "pass")()[0]["text"]


def test_running_its_cell_again_leaves_one_output_and_no_widget_behind(ledger):
    ledger.run("draws = []")
    counts = set()
    for _ in range(5):
        reply = ledger.run("@wb.live\ndef view(total):\n    draws.append(total); return total", cell="live")
        counts.add(ledger.value("len(ipywidgets.widgets.widget._instances)"))
    ledger.run("wb['hours'] = 20")
    assert (len(counts), ledger.value("draws.count(1030)")) == (1, 1)
    assert [each["text/plain"] for each in reply.displays] == ["515.0"]
