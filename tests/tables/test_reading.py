"""Files as people save them give the clean table, or a message that names the cure."""

import csv
import datetime
import io
import re
import unicodedata
import warnings
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from reactifact_nb.errors import InvalidValue
from reactifact_nb.tables.reading import file_content, read_table
from reactifact_nb.tables.reading import read_options as limits
from reactifact_nb.tables.reading.layout import text_column

# What is said of an assumption is tested in test_assumptions.py.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:reactifact_nb.tables.reading.assumptions")

CLEAN = """sku,name,price,qty,since
007,Café crème,1234.5,12000,2024-03-04
010,"Bolt, large",0.75,3,2024-11-23
123,Müller,-19.99,450,2023-01-02
"""
GERMAN = """sku;name;price;qty;since
007;Café crème;1.234,50 €;12.000;04.03.2024
010;Bolt, large;0,75 €;3;23.11.2024
123;Müller;-19,99 €;450;02.01.2023
"""
AMERICAN = """sku,name,price,qty,since
007,Café crème,"$1,234.50","12,000",3/4/24
010,"Bolt, large",$0.75,3,11/23/24
123,Müller,($19.99),450,1/2/23
"""
FRENCH = """sku\tname\tprice\tqty\tsince
007\tCafé crème\t1\u202f234,5\t12\xa0000\t04/03/2024
010\tBolt, large\t0,75\t3\t23/11/2024
123\tMüller\t−19,99\t450\t02/01/2023
"""
EXPECTED = pd.DataFrame(
    {
        "sku": ["007", "010", "123"],
        "name": ["Café crème", "Bolt, large", "Müller"],
        "price": [1234.5, 0.75, -19.99],
        "qty": [12000, 3, 450],
        "since": pd.to_datetime(["2024-03-04", "2024-11-23", "2023-01-02"]).as_unit("us"),
    }
)
ROWS = [list(EXPECTED.columns), *EXPECTED.astype(object).to_numpy().tolist()]


def read(content, name="prices.csv", **options):
    data = content.encode() if isinstance(content, str) else content
    return read_table(name, data, limits.read_options(options)).frame


def column(*cells, **options):
    return read("id;x\n" + "".join(f"r;{cell}\n" for cell in cells), **options)["x"].tolist()


def workbook(change=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    if change:
        change(book.active)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


SAVINGS = {
    "clean": CLEAN,
    "German": GERMAN,
    "American": AMERICAN,
    "French": FRENCH,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": FRENCH.encode("utf-16"),
    "Windows-1252": GERMAN.encode("cp1252"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "title": "Price list, spring\n\n" + GERMAN,
    "title of two lines": '"Price list\nspring",,,,\n,,,,\n' + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "empty rows": CLEAN.replace("\n010", "\n\n,,,,\n  \n010") + ",,,,\n\n",
    "spaces": CLEAN.replace(",", ", ").replace(",  large", ", large").replace("name", "name "),
    "trailing separators": GERMAN.replace("\n", ";\n"),
    "month names": CLEAN.replace("2024-03-04", "4 Mar 2024").replace("2024-11-23", "23-Nov-24"),
    "totals": GERMAN + "Summe;;1.215,26 €;12.453;\n",
}


@pytest.mark.parametrize("content", SAVINGS.values(), ids=SAVINGS)
def test_a_csv_gives_the_clean_table_however_it_is_saved(content):
    assert_frame_equal(read(content), EXPECTED)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["8.2%", "12 %", "0"], [0.082, 0.12, 0]),
        (["3.236", "14.132.602"], [3236, 14132602]),
        (["3.236", "0.125"], [3.236, 0.125]),
        (["1'234.50", "CHF 2", "19.99-"], [1234.5, 2, -19.99]),
        (["1,23,456.5"], [123456.5]),
        (["0.00000080000", "8e-7"], [8e-7, 8e-7]),
        (["12345678901234567890", "1"], ["12345678901234567890", "1"]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["1234567890123", "1234567890124", "acct/7"], ["1234567890123", "1234567890124", "acct/7"]),
        (["NA", "EU", "None"], ["NA", "EU", "None"]),
        (["0x1F", "0x20"], ["0x1F", "0x20"]),
        (["1.2.3", "1.10.12"], ["1.2.3", "1.10.12"]),
        (['="007"', '="12"'], ["007", "12"]),
        (["+4912345678"], ["+4912345678"]),
        (["$ -", "$3"], [0, 3]),
        (["2024-01-01 10:00:00 UTC"], [pd.Timestamp("2024-01-01 10:00", tz="UTC")]),
        (["TRUE", "false"], [True, False]),
        (["2024-03-04T10:00:00+02:00"], [pd.Timestamp("2024-03-04 08:00", tz="UTC")]),
        (["1/31/2024 3:05 PM"], [pd.Timestamp("2024-01-31 15:05")]),
    ],
)
def test_cells_keep_their_meaning(cells, values):
    assert column(*cells) == values


def test_placeholders_among_numbers_are_empty_cells():
    assert pd.isna(column("1.5", "NULL", "n/a", "-", "")).tolist() == [False, True, True, True, True]


def test_one_late_cell_counts_as_much_as_the_first():
    many = [str(number) for number in range(1, 5000)]
    assert column(*many[:1234], "007", *many)[1234] == "007"
    assert column(*many[:1234], "2.5", *many)[1234] == 2.5
    with pytest.raises(InvalidValue, match="row 1236, column 'x': 'ten' is not a number"):
        column(*many[:1234], "ten", *many)


def test_one_column_settles_the_notation_of_another():
    frame = read("a;b;c;d\n3.236;1,5;03/04/2024;09/30/2023\n")
    assert frame.iloc[0].tolist()[:3] == [3236, 1.5, pd.Timestamp("2024-03-04")]


def test_a_point_is_decimal_between_commas():
    assert read("a,b\nx,3.236\n")["b"].tolist() == [3.236]


@pytest.mark.parametrize(
    ("content", "message", "option", "values"),
    [
        (
            "a;x\nr;3.236\n",
            "row 2, column 'x': '3.236' could be 3.236 or 3236.*decimal=",
            {"decimal": ","},
            [3236],
        ),
        ('a,x\nr,"3,236"\n', "column 'x'.*decimal=", {"decimal": "."}, [3236]),
        (
            "a,x\nr,03/04/2024\n",
            "'x'.*3 April 2024 or 4 March 2024.*dayfirst=",
            {"dayfirst": True},
            [pd.Timestamp("2024-04-03")],
        ),
        (
            "a,x\nr,1.5\ns,2.5\nt,ask\n",
            r"row 4, column 'x': 'ask'.*text=\['x'\]",
            {"text": ["x"]},
            ["1.5", "2.5", "ask"],
        ),
        ("a,x\n,$\nr,1.5\ns,2.5\n", r"row 2.*skip=\[2\]", {"skip": [2]}, [1.5, 2.5]),
        ("a,x\nr,1\ns,#DIV/0!\n", "row 3.*#DIV/0!", {"skip": 3}, [1]),
        ("a,x\nr,$1\ns,€2\n", r"row 3.*'€2' is not in \$", {"text": "x"}, ["$1", "€2"]),
        ("a,x\nr,8%\ns,12\n", "row 3.*'12' is not in %", {"skip": 3}, [0.08]),
        ("a,x\nr,1\ns,2\nTotal,7\n", "row 4.*totals.*footer=1", {"footer": 1}, [1, 2]),
        ("a,x\nr,1\n\nSource: us,\n", "row 4.*a note.*footer=1", {"footer": 1}, [1]),
        ("a,x\nr,1.5\ns,2\n,3.5\n", "row 4.*totals.*footer=1", {"footer": 1}, [1.5, 2]),
        ("a,x\nr,1\ns,2\na,x\nt,3\n", "row 4, column 'x': 'x' is not a number", {"skip": 4}, [1, 2, 3]),
        ("Prices, spring\n\na,x\nr,1\n", "header=1 or header=3", {"header": 3}, [1]),
        ("a,b;x\nr,s;1\n", "separator=',' or separator=';'", {"separator": ";"}, [1]),
        ("x\n1,5\n2,5\n", "only one column, pass separator", {"separator": ";"}, [1.5, 2.5]),
        ("x\nDoe, J\nRoe, K\n", "only one column, pass separator", {"separator": ";"}, ["Doe, J", "Roe, K"]),
        ("Item,,Cost\na,b,x\nr,s,1\n", "header=1 or header=2", {"header": 2}, [1]),
        ("a;x\nr;1\n".encode("utf-16-le"), "encoding=", {"encoding": "utf-16-le"}, [1]),
    ],
)
def test_a_doubt_names_the_keyword_that_settles_it(content, message, option, values):
    with pytest.raises(InvalidValue, match=message):
        read(content)
    assert read(content, **option)["x"].tolist() == values


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("\n,,\n", {}, "is empty"),
        ("a,b\nr,1\ns,1,234\nt,2\n", {}, "row 3: there are 3 cells"),
        ('a,b\nr,"open\ns,t\n', {}, "row 2.*quotation mark"),
        ("a,a\n1,2\n", {}, "2 columns are named 'a'"),
        ("bolt,1.5\nnut,2.5\n", {}, "look like values"),
        ("a,x\nr,2024-01-31\ns,2024-02-30\nt,2024-03-01\n", {}, "row 3.*'2024-02-30' is not a date"),
        ("a,x\nr,13/01/2024\ns,01/13/2024\n", {}, "row 3.*is not a date"),
        ("a;x\nr;0.5\n", {"decimal": ","}, "'0.5' is not written with decimal=','"),
        ("a,x\nr,1\n", {"sep": ","}, "no option sep=.*separator"),
        ("a,x\nr,1\n", {"encoding": "klingon"}, "encoding='klingon'"),
        ("a,x\nr,1\n", {"text": ["y"]}, "no column 'y'"),
        (",".join(f"c{at}" for at in range(5001)), {}, "5,001 columns"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(content, options, message):
    with pytest.raises(InvalidValue, match=message):
        read(content, **options)


def test_a_workbook_gives_the_clean_table():
    offset = [["Price list"], [], *([None, *row] for row in ROWS)]
    as_text = [row.split(";") for row in GERMAN.splitlines()]
    for sheets in ({"a": ROWS}, {"a": offset}, {"a": as_text}, {"notes": [["Read me"]], "a": ROWS}):
        assert_frame_equal(read(workbook(**sheets), "prices.XLSX"), EXPECTED)


def test_a_workbooks_own_numbers_follow_no_notation():
    content = workbook(a=[["id", "x", "y"], ["r", 3.236, 3.236], ["s", 1.125, "1,5"]])
    assert read(content, "a.xlsx").to_numpy().tolist() == [["r", 3.236, 3.236], ["s", 1.125, 1.5]]


def test_a_code_keeps_the_zeros_of_its_number_format():
    content = workbook(
        lambda sheet: setattr(sheet["A2"], "number_format", "00000"), a=[["zip", "n"], [1067, 1]]
    )
    assert read(content, "a.xlsx")["zip"].tolist() == ["01067"]


def test_several_sheets_need_a_choice():
    content = workbook(Old=[["a", "b"], [1, datetime.date(2020, 1, 1)]], New=ROWS)
    with pytest.raises(InvalidValue, match=r"'Old', 'New'.*sheet="):
        read(content, "a.xlsx")
    with pytest.raises(InvalidValue, match="no sheet 'Newer'"):
        read(content, "a.xlsx", sheet="Newer")
    assert_frame_equal(read(content, "a.xlsx", sheet="new"), EXPECTED)
    assert_frame_equal(read(content, "a.xlsx", sheet=1), EXPECTED)


def test_a_formula_without_a_saved_result_is_not_an_empty_cell():
    with pytest.raises(InvalidValue, match="cell B2: the formula has no saved result"):
        read(workbook(a=[["a", "b"], [1, "=A2*2"]]), "a.xlsx")


@pytest.mark.parametrize("label", ["Total", None])
@pytest.mark.parametrize("options", [{"footer": 1}, {"skip": [4]}])
def test_a_formula_needs_no_result_in_a_row_that_is_left_out(label, options):
    rows = [["k", "p"], ["a", 1], ["b", 2], [label, "=SUM(B2:B3)"]]
    assert read(workbook(a=rows), "a.xlsx", **options).to_dict("list") == {"k": ["a", "b"], "p": [1, 2]}
    rows[2][1] = "=B2*2"
    with pytest.raises(InvalidValue, match="cell B3: the formula has no saved result"):
        read(workbook(a=rows), "a.xlsx", **options)


def test_parquet_keeps_its_types():
    frame = EXPECTED.astype({"qty": "int16", "name": "category"})
    assert_frame_equal(read(frame.to_parquet(), "a.parquet"), frame)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet"])
def test_a_file_of_another_format_is_refused(name):
    with pytest.raises(InvalidValue, match="can't be read as"):
        read(CLEAN, name)


def test_limits_are_checked_before_anything_is_unpacked(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as sparse:
        sparse.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InvalidValue, match="limit is 2,000,000,000"):
        file_content(tmp_path / "huge.csv")

    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", "")
        archive.filelist[0].file_size = limits.MAX_UNPACKED_WORKBOOK_BYTES + 1
    with pytest.raises(InvalidValue, match="bytes when unpacked"):
        read(packed.getvalue(), "a.xlsx")

    with pytest.raises(InvalidValue, match="16,384 columns"):
        read(workbook(lambda sheet: sheet.cell(1000, 16384, 1), a=ROWS), "a.xlsx")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=8),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_amounts_survive_every_notation(cents, marks):
    written = [f"{cent / 100:,.2f}".translate(str.maketrans(",.", marks)) for cent in cents]
    assert column(*written) == [cent / 100 for cent in cents]


PIECES = [
    *',,;;\n\n\t" .-%$(e',
    "1",
    "0",
    "234",
    "03/04/2024",
    "2024-01-31",
    "a",
    "é",
    "NULL",
    "Total",
    "true",
    "inf",
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=25), st.sampled_from(["", "a,b\n", "a;b\n", "a\n"]))
def test_any_text_gives_a_table_or_a_clear_error(pieces, header):
    try:
        frame = read(header + "".join(pieces))
    except InvalidValue as error:
        refusal = str(error)
    else:
        refusal = None
    assert refusal.startswith("prices.csv") if refusal else frame.columns.is_unique


@pytest.mark.parametrize(
    "codes",
    [("100.200.300", "100.200.301"), ("192.168.100.200", "172.160.100.101"), ("1.100.200", "10.0.0.1")],
)
def test_dotted_codes_between_commas_are_text_and_settle_nothing(codes):
    frame = read("part,price\n{},1.250\n{},2.125\n".format(*codes))
    assert frame.to_dict("list") == {"part": list(codes), "price": [1.25, 2.125]}


def test_a_comma_in_another_column_only_raises_a_doubt():
    content = 'sku,months,price\na,"1,2",1.250\nb,3,2.125\n'
    with pytest.raises(InvalidValue, match=r"column 'price'.*decimal="):
        read(content)
    assert read(content, text="months")["price"].tolist() == [1.25, 2.125]
    assert read("a,x\nr,1.200.000\n", decimal=",")["x"].tolist() == [1_200_000]


@pytest.mark.parametrize(
    "last", ["Total,0,77", "Total,0,", "Total,1,35", "Gesamtergebnis,0,77", "All,0,35", "Grand Total EU,0,35"]
)
def test_a_last_row_that_may_be_totals_is_neither_dropped_nor_kept_unasked(last):
    content = f"vendor,discount,cost\nShell,0,10\nBP,0,25\n{last}\n"
    with pytest.raises(InvalidValue, match=r"row 4.*footer=1"):
        read(content)
    assert [len(read(content, footer=count)) for count in (0, 1)] == [3, 2]


@pytest.mark.parametrize("label", ["Total", "Gesamtergebnis", "Total général"])
def test_totals_that_all_add_up_are_left_out(label):
    assert read(f"a,b,x\nr,0,10\ns,0,25\n{label},0,35\n")["x"].tolist() == [10, 25]


@pytest.mark.parametrize("label", ["Subtotal", "Zwischensumme", "EU Total", "Total"])
def test_subtotals_are_refused_with_the_rows_to_skip(label):
    content = f"a,x\nr,1\ns,2\n{label},3\nt,4\nu,5\n{label},9\nTotal,12\n"
    with pytest.raises(InvalidValue, match=r"row 4.*skip=\[4, 7\]"):
        read(content)
    assert read(content, skip=[4, 7])["x"].tolist() == [1, 2, 4, 5]
    assert len(read(content, footer=0)) == 7


def test_a_name_like_a_totals_is_data_if_nothing_adds_up():
    assert len(read("a,x\nShell,1\nBP,2\nTotal,7\nTotal Care,4\nAll,5\n")) == 5


def test_one_of_many_rows_of_a_vendor_called_total_may_add_up_by_chance():
    content = "a,x\n" + "Shell,1\nBP,2\nTotal,7\n" * 50 + "Shell,3\nBP,4\nTotal,7\nEsso,1\n"
    assert len(read(content)) == 154


def test_a_first_row_of_data_is_not_taken_for_the_header():
    with pytest.raises(InvalidValue, match=r"look like values.*header=1"):
        read("a,1,2\nb,3,4\n")
    assert list(read("a,1,2\nb,3,4\n", header=1)) == ["a", "1", "2"]
    assert list(read("item,2023,2024\nb,3,4\n")) == ["item", "2023", "2024"]


def test_codes_that_could_be_floats_stay_text():
    assert column("1E5", "2E3", "17") == ["1E5", "2E3", "17"]
    assert column("1E5", "2.5") == column("1E+05", "2.5") == [1e5, 2.5]
    content = b"Account,x\n4000.10,1.10\n4000.1,2.20\n"
    frame = read_table("a.csv", content, limits.ReadOptions(), key=["account"]).frame
    assert frame.to_dict("list") == {"Account": ["4000.10", "4000.1"], "x": [1.1, 2.2]}


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1250", ["Śruba ocynkowana", "Mąka pszenna", "Masło", "Usługa"]),
        ("cp1250", ["Příslušenství", "Čokoláda", "Těsnění"]),
        ("cp1251", ["Привет мир", "Москва"]),
        ("mac-roman", ["Größe", "Müller", "Kühlschrank"]),
    ],
)
def test_another_code_page_is_never_silently_taken_for_windows_1252(encoding, names):
    content = ("sku;x\n" + "".join(f"A-{at};{name}\n" for at, name in enumerate(names))).encode(encoding)
    with (
        warnings.catch_warnings(action="error"),
        pytest.raises((InvalidValue, UserWarning), match="encoding="),
    ):
        read(content)
    assert read(content, encoding=encoding)["x"].tolist() == names


@pytest.mark.parametrize(
    "names",
    ["Bœuf Pâté Pièce", "Niño Jamón", "Ação Pão", "Caffè Più", "Blåbær Øl", "m³ £3 ½ µm", "Søren Peña Škoda"],
)
def test_western_words_and_signs_need_no_encoding(names):
    content = "sku;x\n" + "".join(f"A;{name}\n" for name in names.split())
    assert read(content.encode("cp1252"))["x"].tolist() == names.split()


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(["a", '5" pipe', '"b,c"', '"d\ne"', '"f,g\nh,i"', '"j""\r\n"""']), min_size=2),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_a_file_is_split_as_the_csv_module_splits_it(cells, line_end):
    text = "".join(
        f"{one},{other}{line_end}" for one, other in zip(["x", *cells], ["y", *cells[::-1]], strict=True)
    )
    expected = list(csv.reader(io.StringIO(text, newline="")))[1:]
    assert read(text, separator=",", header=1).to_numpy().tolist() == expected


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.datetimes(datetime.datetime(1990, 1, 1), datetime.datetime(2060, 1, 1)), min_size=1),
    st.sampled_from(["%m/%d/%Y", "%Y/%m/%d", "%d-%b-%y", "%B %d, %Y"]),
    st.sampled_from([" %H:%M", "T%H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S\u202f%p"]),
)
def test_times_of_day_survive_every_spelling(moments, day, time):
    cells = [moment.strftime(day + time) for moment in moments]
    expected = [datetime.datetime.strptime(cell, day + time) for cell in cells]
    assert column(*cells, dayfirst=False, separator=";") == expected


@pytest.mark.parametrize("time", ["24:00", "12:60", "0:30 AM", "13:00 PM", "9:30 noon"])
def test_a_time_that_no_clock_shows_is_refused(time):
    with pytest.raises(InvalidValue, match=f"row 4.*{time}' is not a date"):
        column("1/31/2024 9:00", "1/30/2024", f"1/31/2024 {time}")


def test_every_space_is_trimmed_and_every_accent_joined():
    characters = list(map(chr, range(0x80, 0xE01F0)))
    spaces = [one for one in characters if one.isspace()]
    accented = {unicodedata.normalize("NFD", one): one for one in characters}
    accented = {apart: one for apart, one in accented.items() if unicodedata.normalize("NFC", apart) == one}
    samples = {apart[-1]: apart for apart in accented if len(apart) > 1}.values()
    assert [text_column([f"x{space}"])[0].as_py() for space in spaces] == ["x"] * len(spaces)
    for padding in ("", "x" * 100):
        for apart in samples:
            assert text_column([apart + padding])[0].as_py() == accented[apart] + padding


@pytest.mark.parametrize(
    "label", ["TOTAL north", "North total:", "Nord Ergebnis", "Total général", "all", "sum"]
)
def test_a_total_is_found_by_either_end_of_its_label(label):
    with pytest.raises(InvalidValue, match=r"skip=\[4\]"):
        read(f"item,cost\na,1.5\nb,2.5\n{label},4\nc,7\nd,9\n")


ITEMS = "item,qty,amount\nA,1,10.00\nB,2,25.00\nC,4,65.00\n"


@pytest.mark.parametrize("label", ["Итого", "ИТОГО:", "合計", "Yhteensä"])
def test_totals_in_other_languages_are_left_out(label):
    assert read(f"{ITEMS}{label},7,100.00\n")["amount"].sum() == 100


@pytest.mark.parametrize(
    "footer",
    [
        "All services,7,100",
        "Amount due,,120",
        "Total TTC,,240",
        "Fee,,100\nVAT,,19",
        "Net,,100\nVAT 20%,,20\nAmount due,,120",
        "Subtotal,,100\nVAT,,20\nTotal,,120",
    ],
)
def test_sums_below_a_table_are_found_whatever_their_label(footer):
    count = footer.count("\n") + 1
    with pytest.raises(InvalidValue, match=f"row 5: .* Pass footer={count}"):
        read(ITEMS + footer)
    assert read(ITEMS + footer, footer=count)["amount"].sum() == 100


@pytest.mark.parametrize(
    "amounts", [[125, 250, 375], [10, 20, 30, 60], [1, 1, 2, 3, 5], [1000, 500, 500, 2000, 300]]
)
def test_a_few_round_numbers_may_add_up_by_chance(amounts):
    assert column(*amounts) == amounts


@pytest.mark.parametrize("cell", ["1/31/2024 12:05am", "31.01.2024, 00:05:00", "1/31/2024, 12:05:00\u202fAM"])
def test_a_time_may_follow_a_comma_and_lack_a_space(cell):
    assert column(cell, separator=";") == [datetime.datetime(2024, 1, 31, 0, 5)]


def test_whole_amounts_with_a_dash_and_named_currencies_are_numbers():
    assert column("€ 3,-", "€ 4,50", separator=";") == [3, 4.5]
    assert column("761,32 руб.", "5 руб.", separator=";") == [761.32, 5]


def test_between_commas_a_currency_after_the_amount_leaves_a_point_in_doubt():
    with pytest.raises(InvalidValue, match=r"could be 1\.25 or 1250"):
        read("item,price\na,1.250 €\nb,900 €\n")
    assert read("item,price\na,$1.250\nb,$900\n")["price"].tolist() == [1.25, 900]


def test_the_odd_unit_is_blamed_and_not_the_rest_of_its_column():
    for cells in (["2.50", "3.50", "5%"], ["$2.50", "$3.50", "€5"]):
        for order, row in ((cells, 4), (cells[::-1], 2)):
            with pytest.raises(InvalidValue, match=f"row {row}, column 'x': '{cells[2]}'"):
                column(*order)


@pytest.mark.parametrize("keys", [["10", "20", "A2"], ["CAD100", "CAD200"]])
def test_a_key_with_letters_is_text(keys):
    data = "\n".join(["sku,n", *(f"{key},1" for key in keys)]).encode()
    assert read_table("a.csv", data, limits.ReadOptions(), key=["sku"]).frame["sku"].tolist() == keys


def formatted(*formats):
    def change(sheet):
        for row, number_format in enumerate(formats, 2):
            sheet.cell(row, 2).number_format = number_format

    return read(workbook(change, one=[["id", "x"], ["a", 12345], ["b", 42]]), "a.xlsx")["x"].tolist()


def test_a_workbooks_number_formats_say_what_is_a_code_and_in_which_currency():
    assert formatted("000\\-0000", "0-0") == ["001-2345", "4-2"]
    assert formatted('"$"#,##0.00', "[$$-409]#,##0") == formatted("[$-409]0", "0 €") == [12345, 42]
    with pytest.raises(InvalidValue, match=r"row 3, column 'x': '42 €' is not in \$"):
        formatted('"$"#,##0.00', "#,##0 [$€-407]")


@pytest.mark.parametrize(("results", "is_refused"), [((0, 0), True), ((0, 6), False)])
def test_a_zero_in_place_of_every_formulas_result_is_no_result(results, is_refused):
    saved, pending = io.BytesIO(), iter(results)
    rows = [["id", "qty", "cost"], ["a", 0, "=B2*2"], ["b", 3, "=B3*2"]]
    with zipfile.ZipFile(io.BytesIO(workbook(one=rows))) as source, zipfile.ZipFile(saved, "w") as target:
        for name in source.namelist():
            xml = re.sub(
                rb"</f><v ?/?>(</v>)?", lambda _: b"</f><v>%d</v>" % next(pending), source.read(name)
            )
            target.writestr(name, xml)
    if is_refused:
        with pytest.raises(InvalidValue, match="cell C2: the formula has no saved result"):
            read(saved.getvalue(), "a.xlsx")
    else:
        assert read(saved.getvalue(), "a.xlsx")["cost"].tolist() == [0, 6]


@pytest.mark.parametrize(
    "rows",
    [
        "A,800 B,2000 X,2800 Y,560 Z,3360",
        "A,800 Subtotal,800 VAT,160 Total,960",
        "A,8 B,20 Net,28 VAT,2 Total,30",
    ],
)
def test_a_short_invoice_is_told_to_leave_out_its_whole_footer(rows):
    for options in ({}, {"footer": 1}) if "Total" in rows else ({},):
        with pytest.raises(InvalidValue, match="footer=3 to leave out the last 3 rows"):
            read("item,amount\n" + rows.replace(" ", "\n"), **options)


def test_advice_to_skip_a_row_keeps_those_that_are_skipped_already():
    with pytest.raises(InvalidValue, match=r"skip=\[3, 5\]"):
        column("1.5", "Free", "2.5", "Ask", "3.5", skip=3)


def test_between_commas_dollars_have_commas_between_thousands():
    assert read('role,pay\na,"$90,000"\nb,"$120,000"\n')["pay"].tolist() == [90_000, 120_000]


def test_a_merged_label_belongs_to_each_of_its_rows_but_an_amount_does_not():
    rows = [["year", "dept", "item", "fee"], [2024, "HR", "a", 5], [None, None, "b"], [None, "IT", "c", 7]]
    data = workbook(lambda sheet: list(map(sheet.merge_cells, ["A2:A4", "B2:B3", "D2:D3"])), one=rows)
    assert read(data, "a.xlsx").fillna(0).to_numpy().tolist() == [
        [2024, "HR", "a", 5],
        [2024, "HR", "b", 0],
        [2024, "IT", "c", 7],
    ]


def test_of_several_bad_columns_the_first_is_named():
    slow = ["2024-01-31"] * 20_000
    rows = "".join(f"{day},1.5,2.5\n" for day in slow)
    with pytest.raises(InvalidValue, match="column 'a'"):
        read(f"a,b,c\n2024-02-30,one,two\n{rows}", header=1)
