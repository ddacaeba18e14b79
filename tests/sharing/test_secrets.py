"""No secret reaches the file or an export, and nothing ordinary is taken for one."""

import re
import zipfile
from base64 import b64decode, b64encode
from dataclasses import dataclass
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest
from pydantic import BaseModel, SecretStr

from reactifact_nb import StorageError, Workbench, create_agent, note, produce, redaction
from reactifact_nb.views import fallback
from tests.sharing.test_export import everything_in

KEY = "vk-7Hq2LmX9aB4dE6fG/1jK3nP5rS8tU0wYzC2eH4iM6"
PASSWORD = "tr0ub4dor&3x"
TOKEN = "c1f8e3a7b9d2460b"
OWN_KEY = "own-5d20e6b1f7"
LOGIN = f"postgres://ann:{PASSWORD}@db.example.com/costs"


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setenv("VENDOR_API_KEY", KEY)
    for known in ("_known", "_guessed"):
        monkeypatch.setattr(redaction, known, set())
    redaction._conceal_environment.cache_clear()
    yield
    redaction._conceal_environment.cache_clear()


def leaks(text):
    """The stretches of eight characters that `text` shares with a secret."""
    secrets = (KEY, quote(KEY, safe=""), PASSWORD, TOKEN, OWN_KEY, b64encode(KEY.encode()).decode())
    return {
        part for secret in secrets for at in range(len(secret) - 7) if (part := secret[at : at + 8]) in text
    }


def exports(wb, folder):
    wb.compare().to_excel(folder / "compare.xlsx")
    with zipfile.ZipFile(folder / "compare.xlsx") as book:
        sheets = [book.read(name).decode() for name in book.namelist()]
    reports = [wb.compare(), wb.history(), wb.diff(0)]
    page = everything_in(wb.export_html(folder / "page.html", code=True, title=KEY))
    diagrams = [wb.to_svg(), wb.to_dot(), re.sub(r"#(\d+);", lambda code: chr(int(code[1])), wb.to_mermaid())]
    tables = [text for report in reports for text in (report.to_csv(), report._repr_html_())]
    return "\n".join([page, *diagrams, fallback.table(wb.engine), *sheets, *tables]).replace("&amp;", "&")


def stored(wb, path):
    wb.close()
    return path.read_bytes().replace(b"\0", b"").decode("latin-1")


class Client(BaseModel):
    key: str


@dataclass
class Request:
    url: str


RESULTS = {
    "text": lambda: f"Sent {KEY}",
    "long text": lambda: "x" * 100 + KEY + "y" * 200,
    "bytes": lambda: KEY.encode(),
    "nested": lambda: {"headers": [("x", KEY)], KEY: 1},
    "model": lambda: Client(key=KEY),
    "dataclass": lambda: Request(
        f"https://example.com/a/rather/long/path/to/a/report?key={quote(KEY, safe='')}"
    ),
    "frame": lambda: pd.DataFrame({"note": ["fine", "x" * 20 + KEY], "db": ["x" * 14 + LOGIN, None]}),
    "categories": lambda: pd.Series([KEY], dtype="category"),
    "array": lambda: np.array([KEY]),
    "cut": lambda: f"{KEY[:14]}...{KEY[-14:]}",
}


def vendor(path=None):
    wb = Workbench(path)
    wb.input("n", 1)
    for name, result in RESULTS.items():
        wb.formula(name, result, cache=True)

    @wb.formula(retries=1, backoff=0)
    def call(n):
        print(KEY, "." * 9_980)  # only the key's end is kept
        note(sent=KEY, calls=[{"url": LOGIN}], tokens=7)
        raise PermissionError(f"{'refused ' * 45}{KEY} at {LOGIN}")

    def ask(effects):
        effects.create(KEY, id="made")
        effects.ask(f"Is {KEY} right?", id="asked")

    wb.add(create_agent("clerk", produces=[produce()(ask)]))
    return wb


def test_errors_notes_output_and_results_leak_nowhere_and_results_are_computed_again(tmp_path):
    path = tmp_path / "plan.rfx"
    wb = vendor(path)
    exported = exports(wb, tmp_path)
    assert not leaks(exported)
    assert "PermissionError: refused" in exported
    assert not leaks(on_file := stored(wb, path))
    assert '"sent","[hidden]"' in on_file

    wb = Workbench(path)
    assert [wb.artifact(name).status for name in (*RESULTS, "made")] == ["stale"] * (len(RESULTS) + 1)
    wb = vendor(path)
    assert [repr(wb[name]) for name in RESULTS] == [repr(result()) for result in RESULTS.values()]
    assert (wb["made"], wb.questions[0].text) == (KEY, f"Is {KEY} right?")
    assert not leaks(stored(wb, path))


INPUTS = [
    KEY,
    LOGIN,
    f"redis://:{PASSWORD}@cache",
    f"https://example.com/{'long/' * 19}report?format=csv&access_token={TOKEN}",
    f"{'-' * 96} {LOGIN}",
    {"Authorization": f"Bearer {TOKEN}"},
    [Request(f"Server=db;Pwd={PASSWORD.replace('&', '')}")],
    pd.DataFrame({"db": [LOGIN]}),
]


def test_inputs_names_and_what_quotes_them_are_hidden_in_exports(tmp_path):
    wb = Workbench()
    for at, value in enumerate(INPUTS):
        wb.input(f"x{at}", value)
    wb["x3"] = wb["x3"].replace("csv", "tsv")
    wb.input(f"quota of {KEY}", 1, unit=KEY)
    wb.input("api_key", OWN_KEY)
    wb.input("login", {"token": SecretStr(TOKEN)})
    wb.formula("parsed", lambda login, x1: int(login["token"].get_secret_value() + x1[15:27]))
    wb.scenario(f"as {KEY}", x1=LOGIN + "2")
    exported = exports(wb, tmp_path)
    assert not leaks(exported)
    assert "postgres://[hidden]@db.example.com/costs" in exported
    assert wb["x1"] == wb.compare().loc["x1", "main"] == LOGIN


def test_a_stored_workbench_refuses_an_input_or_a_name_with_a_secret(tmp_path):
    wb = Workbench(path := tmp_path / "plan.rfx")
    wb.input("db", "sqlite://")
    wb.formula("size", lambda db: len(db))
    table = wb.table("hosts", pd.DataFrame({"db": ["local"]}))
    for attempt in (
        *(lambda value=value: wb.input("other", value) for value in INPUTS),
        lambda: wb.set(db=LOGIN),
        lambda: wb.scenario("live", db=LOGIN),
        lambda: wb.pin("size", KEY),
        lambda: table.update({0: {"db": LOGIN}}),
        lambda: wb.input(KEY, 1.5),
        lambda: wb.input("n", 1, unit=KEY),
        lambda: wb.branch(KEY),
        lambda: wb.input("api_key", OWN_KEY),
    ):
        with pytest.raises(StorageError, match="Secrets are never written") as refusal:
            attempt()
        assert not leaks(str(refusal.value))
    assert (wb["db"], wb["size"], list(wb.branches)) == ("sqlite://", 9, ["main"])
    assert not leaks(stored(wb, path))


def test_an_edit_that_turns_out_to_be_a_secret_is_not_lost(tmp_path, monkeypatch):
    def notebook():
        wb = Workbench(tmp_path / "plan.rfx")
        wb.input("code", "none")
        return wb, wb.scenario("other")

    wb, _ = notebook()
    wb["code"] = TOKEN
    wb.close()
    monkeypatch.setenv("LATER_TOKEN", TOKEN)
    wb, other = notebook()
    assert (wb["code"], other["code"], wb.undo(), wb.redo(), wb["code"]) == (TOKEN, TOKEN, True, True, TOKEN)
    wb.close()


ORDINARY = {
    "SORT_KEY": "customer_name",
    "PARTITION_KEY": "order_date_2024_final",
    "CACHE_KEY": "20240115",
    "DEMO_API_KEY": "example",
    "MAX_TOKEN": "100000",
    "TURKEY": "thanksgiving dinner",
    "SSH_KEY": "~/.ssh/id_ed25519",
    "GOOGLE_APPLICATION_CREDENTIALS": __file__,
}
HARMLESS = [
    "http://localhost:8000/?mail=ann@example.com&key=price",
    "http://localhost:8000?mail=ann@example.com",
    "ssh://git@example.com/plan",
    "postgres://ann:{password}@db/costs?token=$TOKEN",
    "Basic plan2024edition, Bearer bond2030",
]


def test_ordinary_variables_and_addresses_change_nothing(tmp_path, monkeypatch):
    for name, value in (ORDINARY | {"POSTGRES_PASSWORD": "postgres"}).items():
        monkeypatch.setenv(name, value)
    texts = [*ORDINARY.values(), *HARMLESS, "postgres"]
    wb = Workbench(tmp_path / "plan.rfx")
    wb.input("texts", texts)
    wb.input("sort", "customer_name")
    wb.table("contacts", pd.DataFrame({"to": ["http://example.com", "mailto:ann@example.com", *texts]}))
    assert "customer_name" in wb.to_svg()
    saved = wb.compare().to_csv()
    assert all(f"texts[{at}],{text}" in saved.replace('"', "") for at, text in enumerate(texts))
    wb.close()
    wb = Workbench(tmp_path / "plan.rfx")
    assert wb["texts"] == texts
    wb.close()
    assert redaction.redact("ann/postgres, in postgresql") == "ann/[hidden], in postgresql"


def test_a_saved_notebooks_picture_table_and_caption_hold_no_secret(kernel):
    kernel.run(f"from reactifact_nb import Workbench\nwb = Workbench()\nwb.input('db', {LOGIN!r})")
    shown = repr([kernel.run(cell).displays for cell in ("wb", "wb.widget('db')")])
    picture = b64decode(re.search(r'base64,([^"]+)', shown)[1]).decode()
    assert "db: postgres://[hidden]@" in shown
    assert "[hidden]" in picture
    assert not leaks(shown + picture)


def test_a_formula_may_read_from_an_address_with_a_secret(tmp_path, capsys):
    address = f"https://ann:{PASSWORD}@example.com/{KEY}/prices.csv"

    def prices(online=False):
        print("ran", end="")
        return pd.read_csv(address) if online else 3

    for _ in range(2):
        wb = Workbench(tmp_path / "plan.rfx")
        wb.formula(prices, cache=True)
        assert wb["prices"] == 3
        wb.close()
    assert capsys.readouterr().out == "ran"
    assert not leaks((tmp_path / "plan.rfx").read_bytes().decode("latin-1"))


SERVICE_KEY = OWN_KEY
SETTINGS = {"billing": {"api_key": TOKEN}}


def test_a_key_in_a_global_is_hidden(tmp_path):
    wb = Workbench(tmp_path / "model.rfx")
    wb.input("x", 1)

    @wb.formula
    def call(x):
        raise ValueError(f"bad key {SERVICE_KEY} or {SETTINGS['billing']['api_key']}")

    assert not leaks(wb.to_dot() + everything_in(wb.export_html(tmp_path / "page.html")))
    assert not leaks(stored(wb, tmp_path / "model.rfx"))


def test_analyses_and_the_last_run_hide_a_key_in_an_error():
    wb = Workbench()
    wb.input("x", 10)
    wb.formula("y", lambda x: x if x <= 10 else int(KEY))
    results = [wb.sweep({"x": [1, 11]}), wb.tornado("y"), wb.simulate({"x": (5, 15)})]
    wb["x"] = 11
    for result in (*results, wb.last_run):
        shown = repr(result) + result.table.to_csv()
        assert "[hidden]" in shown
        assert not leaks(shown)
