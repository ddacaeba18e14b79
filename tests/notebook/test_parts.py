"""Widgets and live outputs take addresses, and a live output can show all branches."""

import ipywidgets
import pandas as pd
import pytest
from pydantic import BaseModel, Field

from reactifact_nb import DefinitionError, Workbench


class Service(BaseModel):
    name: str
    growth: float = Field(ge=0, le=0.2, json_schema_extra={"unit": "%"})
    seats: int


@pytest.fixture
def wb():
    wb = Workbench()
    wb.input("churn", {"eu": 0.02, "us": 0.03})
    rows = pd.DataFrame({"name": ["007", "b"], "growth": [0.02, 0.05], "seats": [1, 2]})
    wb.table("services", rows, Service, key="name")
    wb.formula("kept", lambda churn: 1 - pd.Series(churn), unit="%")
    return wb


def texts(box):
    return [output["data"]["text/plain"] if "data" in output else output["text"] for output in box.outputs]


def test_a_cell_gets_the_widget_of_its_column(wb):
    slider = wb.widget("services[007].growth")
    assert (type(slider).__name__, slider.value, slider.max) == ("FloatSlider", 0.02, 0.2)
    slider.value = 0.1
    assert wb["services[*].growth"].tolist() == [0.1, 0.05]
    wb.undo()
    assert slider.value == 0.02


def test_several_parts_get_a_box(wb):
    eu, us = wb.widget("churn").children
    us.value = 0.5
    assert (eu.description, wb["churn"]) == ("churn[eu]", {"eu": 0.02, "us": 0.5})
    assert [each.value for each in wb.widget("services[*].seats").children] == [1, 2]
    wb.input("many", list(range(500)))
    with pytest.raises(DefinitionError, match="1 to 100 values"):
        wb.widget("many")


def test_a_bound_widget_stays_with_its_label(wb):
    box, result = wb.bind("services[b].seats", ipywidgets.IntText()), wb.widget("kept[us]")
    wb.table("services").delete("007")
    box.value = 9
    assert (wb["services"].seats.tolist(), result.value) == ([9], "97 %")
    wb.table("services").delete("b")
    assert "has no row 'b'" in box.tooltip


def test_a_live_output_takes_a_part_and_names_its_branch(wb):
    box = ipywidgets.Output()
    wb.live(lambda rate: rate, consumes=["churn[eu]"], into=box)
    assert texts(box) == ["0.02"]
    wb.scenario("bear", **{"churn[eu]": 0.5})
    assert texts(box) == ["0.02", "Shows main"]
    wb.delete_branch("bear")
    assert texts(box) == ["0.02"]


def test_a_live_output_takes_an_artifact_across_all_branches(wb):
    box = ipywidgets.Output()
    wb.live(lambda kept: print(kept.round(2).to_dict("list"), end=""), across="kept", into=box)
    bear = wb.scenario("bear", **{"churn[eu]": 0.5})
    wb["churn[us]"] = 0.1
    assert texts(box) == ["{'main': [0.98, 0.9], 'bear': [0.5, 0.9]}", "Shows main, bear"]
    bear["churn[us]"] = "many"
    assert texts(box)[0] == "{'main': [0.98, 0.9], 'bear': [nan, nan]}"
    bear.rename("worst")
    assert texts(box) == ["{'main': [0.98, 0.9], 'worst': [nan, nan]}", "Shows main, worst"]


def test_a_number_arrives_with_a_value_for_each_branch(wb):
    box = ipywidgets.Output()
    wb.scenario("bear", **{"churn[eu]": 0.5})
    wb.live(lambda rate: rate.to_dict(), consumes=["churn[eu]"], across="churn[eu]", into=box)
    assert texts(box)[0] == "{'main': 0.02, 'bear': 0.5}"
    with pytest.raises(DefinitionError, match="across= names 'kpet'"):
        wb.live(lambda kept: kept, across="kpet", into=box)
