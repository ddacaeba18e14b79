"""What a reader assumes of a file, it says. Amounts in two currencies never become one column."""

import pytest

from reactifact_nb import InvalidValue, Workbench
from tests.tables.test_reading import formatted, read, workbook

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("content", "said", "agree", "disagree", "values"),
    [
        *(
            (
                f"a;x\nr;{word}\n".encode(page),
                "as Windows-1252",
                {"encoding": "cp1252"},
                {"encoding": page},
                [word],
            )
            for page, word in [("cp1250", "zł"), ("mac-roman", "Öl"), ("cp932", "茶")]
        ),
        ("a,x\nr,01.01.10\n", "'01.01.10' were read as day", {"dayfirst": True}, {"text": "x"}, ["01.01.10"]),
        ("a,x\nr,1.1\ns,1.10\n", "'1.1' and '1.10'", {"decimal": "."}, {"text": "x"}, ["1.1", "1.10"]),
        ("a,x\nr,10.2020\n", "'10.2020' were read as numbers", {"decimal": "."}, {"text": "x"}, ["10.2020"]),
        (
            "a,x\nShell,2\nBP,3\nTotal,5\n",
            "Row 4, 'Total', was left out",
            {"footer": 1},
            {"footer": 0},
            [2, 3, 5],
        ),
        (
            "a,x\nr,20\ns,30\nYhteen,50\n",
            "Row 4, 'Yhteen', is the sum",
            {"footer": 0},
            {"footer": 1},
            [20, 30],
        ),
    ],
)
def test_an_assumption_is_said_until_an_option_settles_it(content, said, agree, disagree, values):
    with pytest.warns(UserWarning, match=said) as warned:
        assumed = read(content)
    assert all(option in str(warned[0].message) for option in (*agree, *disagree))
    assert read(content, **agree).equals(assumed)
    assert read(content, **disagree)["x"].tolist() == values


def test_two_spellings_are_noticed_in_a_large_file():
    with pytest.warns(UserWarning, match="'1.1' and '1.10'"):
        read("a,x\n" + "".join(f"r,1.{at % 12}\n" for at in range(200_000)))


def test_nothing_is_said_of_a_plain_file():
    assert len(read("n,day,x,y\n1,31.01.2024,1.50,1.5\n2,01.02.2024,2.50,2.25\n3,02.02.2024,1.50,1.5\n")) == 3
    assert len(read("n\n1\n2\n3\n")) == 3


def test_a_changed_file_says_what_it_now_leaves_out(tmp_path):
    (file := tmp_path / "fuel.csv").write_text("vendor,cost\nShell,2\nBP,3\nTotal,4\nEsso,1\n")
    wb = Workbench()
    wb.table("fuel", file)
    file.write_text("vendor,cost\nShell,2\nBP,3\nTotal,5\n")
    with pytest.warns(UserWarning, match="'Total', was left out"):
        wb.refresh()


@pytest.mark.parametrize(
    "formats",
    [
        ('#,##0.00 "USD"', '#,##0.00 "EUR"'),
        ('#,##0.00\\ "zł"', "#,##0.00\\ €"),
        ("0\\ \\K\\č", '0" Ft"'),
        ("[$AED] 0", '"SAR "0'),
        ('"R$" 0', '_("$"* #,##0_)'),
        ('0 "Euro"', '0 "Dollars"'),
        ("₦0", "₫0"),
        ("[$$-409]0", "[$$-1009]0"),
    ],
)
def test_formats_that_name_two_currencies_are_refused(formats):
    with pytest.raises(InvalidValue, match=r"row 3, column 'x': '42 .*' is not in .*text=\['x'\]"):
        formatted(*formats)


@pytest.mark.parametrize(
    "formats",
    [('0 "EUR"', "[$€-407]0"), ('"USD" 0', "$0;[Red]-$0"), ("0 €", "General"), ('0 "km"', '0" Ft"')],
)
def test_one_currency_may_have_several_spellings(formats):
    assert formatted(*formats) == [12345, 42]


def test_a_typed_currency_counts_too_and_options_settle_it():
    def in_forint(sheet):
        sheet["B2"].number_format = sheet["B3"].number_format = '0 "Ft"'

    content = workbook(in_forint, one=[["id", "x"], ["a", 7], ["b", 8.5], ["c", "5 EUR"]])
    with pytest.raises(InvalidValue, match="'5 EUR' is not in HUF"):
        read(content, "a.xlsx")
    assert read(content, "a.xlsx", skip=4)["x"].tolist() == [7, 8.5]
    assert read(content, "a.xlsx", text="x")["x"].tolist() == ["7 HUF", "8.5 HUF", "5 EUR"]
