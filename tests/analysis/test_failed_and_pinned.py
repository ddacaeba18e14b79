import pytest

from reactifact_nb import Workbench
from reactifact_nb.errors import InvalidValue


def test_a_chart_counts_failed_points_and_a_tornado_names_a_pin():
    wb = Workbench()
    wb.input("seats", 5)
    wb.formula("each", lambda seats: 100 / seats)
    assert "1 of 3 points failed" in wb.sweep({"seats": [0, 4, 5]}).plot().get_supxlabel()
    wb.pin("each", 3)
    with pytest.raises(InvalidValue, match="'each' is pinned"):
        wb.tornado("each")
