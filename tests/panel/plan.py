"""A 36-month plan with a table of assumptions and three scenarios."""

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from reactifact_nb import Workbench

MONTHS = pd.period_range("2027-01", periods=36, freq="M")


class Region(BaseModel):
    region: str
    price: float = Field(ge=0, json_schema_extra={"unit": "$"})
    growth: float = Field(ge=-0.5, le=0.5, json_schema_extra={"unit": "%"})
    customers: int


def plan():
    wb = Workbench()
    rows = {"region": ["eu", "us", "apac"], "price": [220.0, 260.0, 180.0], "growth": [0.05, 0.04, 0.07]}
    wb.table("regions", pd.DataFrame(rows | {"customers": [300, 420, 90]}), row=Region, key="region")
    wb.input("churn", {"eu": 0.02, "us": 0.03, "apac": 0.025}, unit="%")
    wb.input("fixed", 240_000, ge=100_000, le=400_000, unit="$")
    wb.input("opening", 3e6, unit="$")

    @wb.formula(unit="$")
    def sales(regions, churn):
        steps = np.arange(len(MONTHS))
        return pd.DataFrame(
            {
                row.region: row.customers * row.price * (1 + row.growth - churn[row.region]) ** steps
                for row in regions.itertuples()
            },
            MONTHS,
        )

    wb.formula("profit", lambda sales, fixed: sales.sum(axis=1) - fixed, unit="$")
    wb.formula("cash", lambda profit, opening: opening + profit.cumsum(), unit="$")
    wb.formula("lowest", lambda cash: cash.min(), unit="$")
    wb.scenario("bear", **{"churn[eu]": 0.04, "regions[us].growth": 0.02})
    wb.scenario("bull", **{"regions[apac].growth": 0.09})
    wb.scenario("deal").pin("profit[2027-06]", 900_000)
    return wb
