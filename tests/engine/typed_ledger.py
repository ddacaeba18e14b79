"""The ledger as typed agents."""

from pydantic import BaseModel, create_model

from reactifact_nb import Consume, create_agent, produce


class Amount(BaseModel):
    value: float


Hours, Rate, TaxRate, DiscountRate, LaborCost, Tax, Discount, Total = (
    create_model(name, __base__=Amount, __module__=__name__)
    for name in ("Hours", "Rate", "TaxRate", "DiscountRate", "LaborCost", "Tax", "Discount", "Total")
)
INPUTS = {
    "hours": Hours(value=10),
    "rate": Rate(value=50),
    "tax_rate": TaxRate(value=0.08),
    "discount_rate": DiscountRate(value=0.05),
}


def agent(name, made, reads, compute):
    @produce(made)
    async def work(context, effects):
        effects.upsert(made(value=compute(*(context.latest(kind).data.value for kind in reads))), id=name)

    return create_agent(name, consumes=[Consume(kind) for kind in reads], produces=[work])


def agents():
    return [
        agent("total", Total, (LaborCost, Tax, Discount), lambda cost, tax, discount: cost + tax - discount),
        agent("labor_cost", LaborCost, (Hours, Rate), lambda hours, rate: hours * rate),
        agent("tax", Tax, (LaborCost, TaxRate), lambda cost, rate: cost * rate),
        agent("discount", Discount, (LaborCost, DiscountRate), lambda cost, rate: cost * rate),
    ]
