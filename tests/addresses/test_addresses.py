"""An address works wherever a name does."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from pydantic import BaseModel, Field

from reactifact_nb import (
    ArtifactError,
    DefinitionError,
    InvalidValue,
    MergeConflict,
    UnknownArtifact,
    Workbench,
)

MONTHS = pd.period_range("2027-01", periods=24, freq="M")


class Region(BaseModel):
    churn: float = Field(le=1)
    seats: list[int] = [1, 2]


class Price(BaseModel):
    sku: str
    price: float = Field(ge=0)
    qty: int


def declare(wb):
    wb.input("churn", {"eu": 0.02, "us": 0.03})
    wb.input("weights", np.array([1, 2, 3]))
    wb.input("regions", {"EU": Region(churn=0.1), "US": Region(churn=0.2)})
    wb.input("plan", Region(churn=0.5))
    wb.input("signups", pd.DataFrame({"eu": 40, "us": 50}, MONTHS))
    wb.input("costs", pd.Series(10, MONTHS))
    rows = pd.DataFrame({"sku": ["007", "a, b"], "price": [2.0, 5.0], "qty": [3, 1]})
    wb.table("prices", rows, Price, key="sku")
    wb.formula("cash", lambda costs: 1000.0 - costs.cumsum())
    wb.formula("lowest", lambda cash: cash.min())
    return wb


@pytest.fixture
def wb():
    return declare(Workbench())


class TestReading:
    @pytest.mark.parametrize(
        ("address", "value"),
        [
            ("churn[eu]", 0.02),
            ("churn[ 'us' ]", 0.03),
            ("churn[*]", {"eu": 0.02, "us": 0.03}),
            ("weights[2]", 3),
            ("weights[-3]", 1),
            ("regions[EU].churn", 0.1),
            ("regions[*].churn", {"EU": 0.1, "US": 0.2}),
            ("plan.seats[1]", 2),
            ("prices[007].qty", 3),
            ('prices["a, b"].price', 5.0),
            ("prices[007]", {"sku": "007", "price": 2.0, "qty": 3}),
            ("cash[2028-12]", 760.0),
            ("signups[2027-06,us]", 50),
            ("signups[2027-06].eu", 40),
        ],
    )
    def test_one_grammar_names_any_part(self, wb, address, value):
        assert (wb[address], type(wb[address])) == (value, type(value))

    def test_a_range_includes_both_ends(self, wb):
        assert wb["cash[2027-02:2027-03]"].tolist() == [980, 970]
        assert wb["signups[2028-11:,eu]"].index.equals(MONTHS[-2:])
        assert wb["cash[2028:2028]"].index.equals(MONTHS[12:])
        assert wb["weights[:1]"].tolist() == [1, 2]

    @pytest.mark.parametrize("label", [pd.Period, pd.Timestamp, str])
    @pytest.mark.parametrize("kind", [pd.Series, dict])
    def test_a_range_of_times_goes_by_time_whatever_the_order(self, wb, label, kind):
        wb.input("x", kind({label(f"2027-0{month}-01"): month for month in (3, 1, 4, 2)}))
        for span, months in [("2027-03-01:", [3, 4]), ("2027-01-01:2027-03-01", [3, 1, 2])]:
            assert list(dict(wb[f"x[{span}]"]).values()) == months

    def test_a_range_of_names_goes_by_their_order(self, wb):
        wb.input("x", pd.Series(range(5), ["Jan", "Feb", "Mar", "Feb", "Apr"]))
        assert (wb["x[Feb:Feb]"].tolist(), wb["x[:Mar]"].tolist()) == ([1, 3], [0, 1, 2])

    def test_a_column_is_labelled_by_the_key(self, wb):
        assert wb["prices[*].qty"].to_dict() == wb["prices.qty"].to_dict() == {"007": 3, "a, b": 1}

    def test_what_is_read_is_a_copy(self, wb):
        wb["regions[EU].seats"].append(3)
        wb["costs[*]"].array[0] = 0
        assert (wb["regions[EU].seats"], wb["costs[2027-01]"]) == ([1, 2], 10)

    def test_a_month_names_the_one_day_that_is_in_it(self, wb):
        wb.input("ends", pd.Series([1, 2], pd.to_datetime(["2027-01-31", "2027-02-28"])))
        assert (wb["ends[2027-02]"], wb["ends[2027-01-31]"]) == (2, 1)

    def test_an_artifact_may_still_have_a_bracket_in_its_name(self, wb):
        wb.input("churn[eu]", 7)
        wb.formula("twice", lambda it: it * 2, consumes=["churn[eu]"])
        assert (wb["churn[eu]"], wb["twice"]) == (7, 14)

    @pytest.mark.parametrize(
        ("wrong", "right"),
        [
            ("churn[EU]", "churn[eu]"),
            ("chrun[eu]", "churn[eu]"),
            ("prices[7].qty", "prices[007].qty"),
            ("prices[007].qyt", "prices[007].qty"),
            ("prices[ab].qty", 'prices["a, b"].qty'),
            ("regions[EU].chrun", "regions[EU].churn"),
            ("prices[7].qyt", "prices[007].qty"),
            ("cash[2029-12]", "cash[2028-12]"),
            ("cash[2028]", "cash[2028:2028]"),
            ("weights[3]", "weights[2]"),
        ],
    )
    def test_a_wrong_address_names_the_nearest_right_one(self, wb, wrong, right):
        with pytest.raises(UnknownArtifact, match=re.escape(f"Did you mean {right!r}?")):
            wb[wrong]
        assert wb[right] is not None

    @pytest.mark.parametrize(
        ("address", "error", "cause"),
        [
            ("churn[eu", InvalidValue, "a ] is missing"),
            ("churn[]", InvalidValue, "a label is missing"),
            ("churn[a:b:c]", InvalidValue, "in quotes"),
            ("churn[eu,us]", UnknownArtifact, "takes 1 label, not 2"),
            ("lowest[0]", UnknownArtifact, "has no parts"),
            ("cash[2028-02:2027-02]", UnknownArtifact, "'2027-02' before '2028-02'"),
            ("churn" + "[a]" * 2000, InvalidValue, "at most 4,000 characters"),
        ],
    )
    def test_a_malformed_address_names_the_cause(self, wb, address, error, cause):
        with pytest.raises(error, match=re.escape(cause)):
            wb[address]


class TestEditing:
    def test_an_edit_of_several_parts_is_one_step(self, wb):
        wb.set(**{"churn[eu]": 0.5, "prices[007].qty": 9, "signups[2028-11:,eu]": 60, "regions[US].churn": 0})
        assert wb["signups[2028-10:,eu]"].tolist() == [40, 60, 60]
        assert (wb["churn"], wb.table("prices")["007", "qty"]) == ({"eu": 0.5, "us": 0.03}, 9)
        wb.undo()
        assert (wb["churn[eu]"], wb["prices[007].qty"], wb["regions[US].churn"]) == (0.02, 3, 0.2)

    def test_several_values_go_by_label_or_by_position(self, wb):
        wb["prices[*].qty"] = pd.Series({"a, b": 7, "007": 8})
        wb["prices[*].price"] = [1, 2]
        wb["prices[007]"] = {"price": 4}
        wb["signups[2027-01:2027-02]"] = wb["signups[2027-01:2027-02]"] * 2
        assert wb["prices"].to_numpy().tolist() == [["007", 4, 8], ["a, b", 2, 7]]
        assert wb["signups[:2027-03,us]"].tolist() == [100, 100, 50]

    def test_a_fraction_is_not_cut_to_fit_whole_numbers(self, wb):
        wb.set(**{"weights[0]": 0.5, "costs[2027-01]": 0.5, "signups[2027-01,eu]": 0.5})
        assert wb["weights[0]"] == wb["costs[2027-01]"] == wb["signups[2027-01,eu]"] == 0.5

    @pytest.mark.parametrize(
        ("address", "value", "cause"),
        [
            ("regions[EU].churn", 2, "'regions[EU].churn' cannot be 2: churn should be less than"),
            ("prices[007].price", -1, "greater than or equal to 0"),
            ("costs[2027-01]", "ten", "holds numbers"),
            ("weights[0]", "one", "holds numbers"),
            ("costs[2027-01:2027-03]", [1, 2], "names 3 parts, and 2 values"),
            ("churn[*]", {"apac": 1}, "does not cover [apac]"),
        ],
    )
    def test_a_bad_part_is_refused_and_nothing_changes(self, wb, address, value, cause):
        head = wb.head
        with pytest.raises(InvalidValue, match=re.escape(cause)):
            wb.set(**{"churn[us]": 1, address: value})
        assert (wb.head, wb["churn[us]"]) == (head, 0.03)

    def test_a_dict_keeps_its_class(self, wb):
        wb.input("counts", defaultdict(int, a=1))
        wb["counts[a]"] = 2
        assert (wb["counts"]["a"], wb["counts"]["b"]) == (2, 0)

    def test_a_computed_part_says_how_to_pin_it(self, wb):
        with pytest.raises(DefinitionError, match=re.escape("wb.pin('cash[2027-01]', value)")):
            wb["cash[2027-01]"] = 0


class TestScenarios:
    def test_the_other_parts_go_on_following(self, wb):
        bear = wb.scenario("bear", **{"regions[EU].churn": 0.3, "costs[2028-01:]": 20, "prices[007].qty": 3})
        wb.set(**{"regions[*].churn": 0.9, "regions[EU].seats": [5], "costs[*]": 1, "prices[*].qty": 0})
        assert bear["regions"] == {"EU": Region(churn=0.3, seats=[5]), "US": Region(churn=0.9)}
        assert (bear["lowest"], bear["prices[*].qty"].tolist()) == (1000 - 12 - 240, [3, 0])

    def test_an_override_stays_with_its_label(self, wb):
        bear = wb.scenario("bear", **{"costs[2027-03]": 99})
        wb["costs"] = pd.Series(1, MONTHS[1:4])
        assert bear["costs"].tolist() == [1, 99, 1]
        wb["costs"] = pd.Series(1, MONTHS[5:7])
        with pytest.raises(ArtifactError, match="no label '2027-03'"):
            bear["lowest"]
        bear.reset("costs[2027-03]")
        assert bear["lowest"] == 998

    def test_an_override_that_is_no_longer_declared_is_reset(self, wb):
        wb.scenario("bear", **{"churn[eu]": 0.5, "prices[*].qty": 0})
        bear = wb.scenario("bear", **{"churn[us]": 0.6})
        assert (bear["churn"], bear["prices[007].qty"]) == ({"eu": 0.02, "us": 0.6}, 3)

    def test_a_part_of_a_whole_override_is_reset_alone(self, wb):
        bear = wb.scenario("bear", regions={"EU": Region(churn=0.7, seats=[]), "US": Region(churn=0.8)})
        bear.reset("regions[EU].churn")
        assert bear["regions"] == {"EU": Region(churn=0.1, seats=[]), "US": Region(churn=0.8)}

    def test_a_range_is_reset(self, wb):
        bear = wb.scenario("bear", **{"costs[*]": 0, "prices[*].qty": 0, "prices[007].price": 9})
        bear.reset("costs[2027-02:]")
        bear.reset("prices[*].qty")
        assert bear["costs[:2027-02]"].tolist() == [0, 10]
        assert bear["prices[007]"] == {"sku": "007", "price": 9, "qty": 3}


class TestPins:
    def test_a_pinned_part_stays_while_the_rest_is_computed(self, wb):
        wb.pin("cash[2027-02]", 5)
        wb["costs[*]"] = 1
        wb["costs[*]"] = 2
        assert (wb["cash[:2027-03]"].tolist(), wb["lowest"]) == ([998, 5, 994], 5)
        wb.unpin("cash[2027-02]")
        assert wb["lowest"] == 952
        wb.undo()
        assert (wb["lowest"], wb.last_run.invoked) == (5, [])

    def test_reports_know_of_a_pinned_part(self, wb):
        wb.pin("cash[2027-02]", 5)
        assert wb.history()["message"].iloc[-1] == "pin cash[2027-02]"
        assert wb.last_run["cash"].reason == "its pinned parts changed"
        assert wb.why("cash[2027-02]").id == "cash"
        assert wb.replay(live=True).divergence is None

    def test_each_pinned_part_is_a_choice_of_its_own(self, wb):
        bear = wb.scenario("bear", **{"cash[2027-01]": 1})
        wb.pin("cash[2027-02:2027-03]", 2)
        bear.unpin("cash[2027-03]")
        assert bear["cash[:2027-03]"].tolist() == [1, 2, 970]
        assert "cash[2027-02] (pin)" in wb.diff(wb.head - 3).index
        bear.reset("cash")
        assert bear["cash[:2027-03]"].tolist() == [990, 2, 2]
        wb.unpin("cash")
        assert bear["cash[:2027-03]"].tolist() == [990, 980, 970]

    def test_pins_merge_by_address(self, wb):
        draft = wb.branch("draft")
        draft.pin("cash[:2027-02]", 1)
        wb.pin("cash[2027-02:2027-03]", 2)
        with pytest.raises(MergeConflict) as refusal:
            wb.merge(draft)
        assert [conflict.id for conflict in refusal.value.conflicts] == ["cash[2027-02]"]
        wb.merge(draft, resolve={"cash[2027-02]": 7})
        assert wb["cash[:2027-04]"].tolist() == [1, 7, 2, 960]

    def test_a_pin_on_a_label_that_has_gone_fails_its_formula(self, wb):
        wb.pin("cash[2027-01]", 0)
        wb["costs"] = pd.Series(1, MONTHS[1:3])
        with pytest.raises(ArtifactError, match=r"A pin no longer fits.*'2027-01'"):
            wb["lowest"]
        wb.unpin("cash[2027-01]")
        assert wb["lowest"] == 998

    @pytest.mark.parametrize("options", [{"cache": True}, {"map": "churn"}, {"lazy": True}, {"thread": True}])
    def test_no_option_keeps_a_pinned_part_after_it_is_unpinned(self, wb, options):
        wb.formula("same", lambda churn: churn, **options)
        wb.pin("same[eu]", 9)
        wb["churn[us]"] = 0.02
        assert wb["same"] == {"eu": 9, "us": 0.02}
        wb.unpin("same[eu]")
        assert wb["same"] == {"eu": 0.02, "us": 0.02}

    def test_pins_and_overrides_are_stored(self, tmp_path):
        for session in range(2):
            wb = declare(Workbench(tmp_path / "plan.rfx"))
            if session == 0:
                wb.pin("cash[2027-01]", 5)
                wb.scenario("bear")["costs[2027-02]"] = 100
                head = wb.head
            assert wb.head == head
            assert wb.scenario("bear")["cash[:2027-02]"].tolist() == [5, 890]
            wb.close()


class TestConsuming:
    @pytest.mark.parametrize(
        ("address", "another"),
        [
            ("prices[007].qty", "prices[007].price"),
            ("plan.churn", "plan.seats[0]"),
            ("costs[2028-01:]", "costs[2027-12]"),
            ("cash[2027-01]", "costs[2027-02]"),
        ],
    )
    def test_a_formula_runs_only_when_its_part_changes(self, wb, address, another):
        runs = []
        wb.formula("it", lambda part: runs.append(1) or np.sum(part), consumes=[address])
        wb[another] = 4
        assert len(runs) == 1
        (wb.pin if address.startswith("cash") else wb.__setitem__)(address, 0)
        assert (len(runs), wb["it"]) == (2, 0)

    def test_a_part_of_what_is_declared_later(self, wb):
        wb.formula("it", lambda rate: rate * 2, consumes=["rates[eu]"])
        wb.input("rates", {"eu": 4})
        assert wb["it"] == 8
        wb["rates"] = {"EU": 4}
        with pytest.raises(ArtifactError, match=re.escape("Did you mean 'rates[EU]'?")):
            wb["it"]
